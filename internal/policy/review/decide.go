package review

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
)

// MaxReason is the most characters that a reason may have.
const MaxReason = 4000

// Decide returns the decision that a request makes. Its Report must be a whole id.
// A request that comes twice gets the first decision again, marked as repeated.
func (d *Dossier) Decide(who Person, request Request, now time.Time) (Decision, error) {
	if err := request.check(); err != nil {
		return Decision{}, err
	}
	if earlier, repeated := d.repeats(who, request); repeated {
		earlier.Repeated = true
		return earlier, nil
	}
	return d.decide(who, request, now)
}

func (r Request) reason() string {
	return strings.TrimSpace(strings.ReplaceAll(r.Reason, "\r\n", "\n"))
}

func isVisible(r rune) bool {
	return unicode.In(r, unicode.L, unicode.N, unicode.P, unicode.S) && !unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r)
}

func (r Request) check() error {
	isBlank, ofWaiver := !strings.ContainsFunc(r.Reason, isVisible), r.Action == Waive || r.Action == Withdraw
	switch {
	case !slices.Contains([]Action{Accept, Reject, Waive, Withdraw, Retest, Expedite}, r.Action):
		return Invalid.Refuse("%.40q is no decision; choose accept, reject, waive, withdraw, retest or expedite", r.Action)
	case utf8.RuneCountInString(r.reason()) > MaxReason:
		return Invalid.Refuse("the reason is longer than the limit of %d characters; link to the rest", MaxReason)
	case isBlank && (r.Action == Waive || r.Action == Expedite):
		return Invalid.Refuse("a reason is needed to %s", r.Action)
	case isBlank && r.Reason != "":
		return Invalid.Refuse("the reason is blank; say why in words")
	case !ofWaiver && (r.Finding != 0 || r.Function != ""), r.Action != Waive && r.Expires != "":
		return Invalid.Refuse("only a waiver names a finding or a function, or expires")
	case r.Action != Accept && len(r.Also) > 0:
		return Invalid.Refuse("only an acceptance answers other reports too")
	}
	return nil
}

// repeats asks whether the request, made just before a release's last decision, would have given that very decision.
func (d *Dossier) repeats(who Person, request Request) (Decision, bool) {
	if request.Revision == nil {
		return Decision{}, false
	}
	for i, earlier := range slices.Backward(d.Decisions) {
		if earlier.Person != who || earlier.Action != request.Action || d.Revision(earlier.Release) != *request.Revision+1 {
			continue
		}
		before := *d
		before.Decisions = d.Decisions[:i]
		if again, err := before.decide(who, request, earlier.At); err == nil && again.equal(earlier) {
			return earlier, true
		}
	}
	return Decision{}, false
}

func (d *Dossier) decide(who Person, request Request, now time.Time) (Decision, error) {
	decision, aim := Decision{Action: request.Action, Person: who, At: now.UTC(), Source: d.Source, Reason: request.reason()}, d.aimAtReport
	if request.Action == Expedite {
		aim = d.aimAtCandidate
	}
	if err := aim(&decision, request); err != nil {
		return Decision{}, err
	}
	return decision, d.conflict(decision, request)
}

func (d *Dossier) aimAtReport(decision *Decision, request Request) error {
	r, v, found := d.Find(request.Report)
	switch {
	case !found:
		return Unknown.Refuse("%s has no report %.40q", d.Source, request.Report)
	case request.Release != "" && request.Release != r.Digest:
		return Conflict.Refuse("report %s is of another upload than the one with the digest %.64s", v.Report, request.Release)
	}
	decision.Version, decision.Release, decision.Report = r.Version, r.Digest, v.Report
	switch request.Action {
	case Retest:
		if v.Manual {
			return Invalid.Refuse("report %s came from lilygate vet, not from the queue; run that command again", v.Report)
		}
	case Waive:
		return d.aimWaiver(decision, r, v, request)
	case Withdraw:
		return d.aimWithdrawal(decision, r, v, request)
	case Reject:
		// A waiver ends only if there is nothing else that the report could be rejected for.
		if decision.Findings = d.Unanswered(r, v, decision.At); len(decision.Findings) == 0 {
			decision.Findings = v.Findings
		}
		for _, finding := range decision.Findings {
			decision.Scopes = append(decision.Scopes, v.Scopes[finding]...)
		}
	default:
		return d.aimAcceptance(decision, v, request.Also)
	}
	return nil
}

func (d *Dossier) aimAcceptance(decision *Decision, v Vetting, also []string) error {
	decision.Findings = slices.Clone(v.Findings)
	for _, id := range also {
		r, other, found := d.Find(id)
		if !found || r.Digest != decision.Release {
			return Invalid.Refuse("%s %s has no report %.40q", d.Source, decision.Version, id)
		}
		isNamed := func(finding digest.Digest) bool { return slices.Contains(decision.Findings, finding) }
		decision.Findings = append(decision.Findings, slices.DeleteFunc(slices.Clone(other.Findings), isNamed)...)
	}
	return nil
}

func (d *Dossier) aimAtCandidate(decision *Decision, request Request) error {
	for _, c := range d.Candidates {
		isMeant := source.Compare(c.Version, request.Version) == 0 && (request.Release == "" || request.Release == c.Release)
		// Two suites may hold different uploads under one version. Each takes a decision.
		if isMeant && (decision.Release == "" || d.Last(c.Release, Expedite).Action == "") {
			decision.Version, decision.Release = c.Version, c.Release
		}
	}
	switch {
	case decision.Release == "" && request.Release != "":
		return Conflict.Refuse("the upload of %.80s %.80s that you saw has been replaced, or has left the gate; look at what is there now, and decide again",
			d.Source, request.Version)
	case decision.Release == "":
		return Unknown.Refuse("%.80s %.80s is not at the gate; if it was just uploaded, run lilygate enqueue first", d.Source, request.Version)
	}
	if v, suspected := d.Suspicion(d.Release(decision.Release), decision.At); suspected {
		return Conflict.Refuse("%s %s is suspicious, which urgency does not answer; read report %s, and accept it if it is harmless", d.Source, decision.Version, v.Report)
	}
	if d.Standing(decision.Release) == Reject {
		return Conflict.Refuse("%s; only accepting it undoes that", d.Last(decision.Release, Reject).Sentence())
	}
	return nil
}

// conflict keeps one person from undoing another's decision unawares.
func (d *Dossier) conflict(decision Decision, request Request) error {
	if request.Revision != nil {
		if *request.Revision == d.Revision(decision.Release) {
			return nil
		}
		if last := d.Last(decision.Release, Accept, Reject, Waive, Withdraw, Retest, Expedite); last.Action != "" {
			return Conflict.Refuse("meanwhile, %s; read that, and decide again", last.Sentence())
		}
		return Invalid.Refuse("the revision of a release with no decisions is 0")
	}
	last := d.Last(decision.Release, Accept, Reject)
	opposed := last.Action == Accept && decision.Action == Reject || last.Action == Reject && decision.Action == Accept
	if opposed && last.Name != decision.Name && !request.Overrule {
		return Conflict.Refuse("%s; to go against that, ask to overrule it", last.Sentence())
	}
	return nil
}

// Sentence says who decided what, and why.
func (d Decision) Sentence() string {
	sentence := d.Name + " " + d.Action.Past() + " " + d.Object() + d.Source + " " + d.Version
	if !d.Expires.IsZero() {
		sentence += " until " + d.Expires.Format(Minute)
	}
	if d.Reason != "" {
		sentence += " (" + strings.Join(strings.Fields(d.Reason), " ") + ")"
	}
	return sentence
}

// Object says what of its release a decision is about, in words that end with "in ". It is empty for the whole release.
func (d Decision) Object() string {
	what := "a finding in "
	if len(d.Scopes) > 0 {
		what = string(d.Scopes[0].Capability) + " by the function " + d.Function() + " in "
	}
	return map[Action]string{Waive: what, Withdraw: "the waiver of " + what}[d.Action]
}
