package review

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"lilygate/internal/debian/source"
)

// MaxReason is the most characters that a reason may have.
const MaxReason = 4000

// Decide returns the decision that a request makes. Its Report must be a whole id.
func (d *Dossier) Decide(who Person, request Request, now time.Time) (Decision, error) {
	decision := Decision{
		Action: request.Action, Person: who, At: now.UTC(), Source: d.Source,
		Reason: strings.TrimSpace(strings.ReplaceAll(request.Reason, "\r\n", "\n")),
	}
	var err error
	switch {
	case utf8.RuneCountInString(decision.Reason) > MaxReason:
		err = Invalid.Refuse("the reason is longer than the limit of %d characters; link to the rest", MaxReason)
	case decision.Reason == "" && (request.Action == Waive || request.Action == Expedite):
		err = Invalid.Refuse("a reason is needed to %s", request.Action)
	case request.Action != Waive && (request.Finding != 0 || request.Expires != ""):
		err = Invalid.Refuse("only a waiver names a finding, or expires")
	case request.Action == Expedite:
		err = d.aimAtCandidate(&decision, request.Version)
	case slices.Contains([]Action{Accept, Reject, Waive, Retest}, request.Action):
		err = d.aimAtReport(&decision, request)
	default:
		err = Invalid.Refuse("%.40q is no decision; choose accept, reject, waive, retest or expedite", request.Action)
	}
	if err != nil {
		return Decision{}, err
	}
	return decision, d.conflict(decision, request)
}

func (d *Dossier) aimAtReport(decision *Decision, request Request) (err error) {
	r, v, found := d.Find(request.Report)
	if !found {
		return Unknown.Refuse("%s has no report %.40q", d.Source, request.Report)
	}
	decision.Version, decision.Release, decision.Report = r.Version, r.Digest, v.Report
	switch request.Action {
	case Retest:
		if v.Manual {
			return Invalid.Refuse("report %s came from lilygate vet, not from the queue; run that command again", v.Report)
		}
	case Waive:
		if request.Finding == 0 && len(v.Findings) == 1 {
			request.Finding = 1
		}
		switch {
		case len(v.Findings) == 0:
			return Invalid.Refuse("report %s is %s, and has no finding to waive; accept it instead", v.Report, v.Verdict)
		case request.Finding < 1 || request.Finding > len(v.Findings):
			return Invalid.Refuse("a waiver covers one finding; name one from 1 to %d", len(v.Findings))
		case d.Standing(r.Digest) == Reject:
			return Conflict.Refuse("%s; only accepting it undoes that", d.Last(r.Digest, Reject).Sentence())
		}
		decision.Findings = v.Findings[request.Finding-1 : request.Finding]
		decision.Expires, err = ParseExpiry(request.Expires, decision.At)
	case Reject:
		// A waiver ends only if there is nothing else that the report could be rejected for.
		if decision.Findings = d.Unanswered(r, v, decision.At); len(decision.Findings) == 0 {
			decision.Findings = v.Findings
		}
	default:
		decision.Findings = v.Findings
	}
	return err
}

func (d *Dossier) aimAtCandidate(decision *Decision, version string) error {
	for _, c := range d.Candidates {
		// Two suites may hold different uploads under one version. Each takes a decision.
		if source.Compare(c.Version, version) == 0 && (decision.Release == "" || d.Last(c.Release, Expedite).Action == "") {
			decision.Version, decision.Release = c.Version, c.Release
		}
	}
	if decision.Release == "" {
		return Unknown.Refuse("%.80s %.80s is not at the gate; if it was just uploaded, run lilygate enqueue first", d.Source, version)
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
		if last := d.Last(decision.Release, Accept, Reject, Waive, Retest, Expedite); last.Action != "" {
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
	what := d.Source + " " + d.Version
	if d.Action == Waive {
		what = "a finding in " + what
	}
	sentence := d.Name + " " + d.Action.Past() + " " + what
	if !d.Expires.IsZero() {
		sentence += " until " + d.Expires.Format(Minute)
	}
	if d.Reason != "" {
		sentence += " (" + strings.Join(strings.Fields(d.Reason), " ") + ")"
	}
	return sentence
}
