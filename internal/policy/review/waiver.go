package review

import (
	"slices"
	"strings"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
)

// concerns reports whether a decision grants or ends the waiver of a whole finding.
func (d Decision) concerns(finding digest.Digest) bool {
	whole := d.Action == Reject || len(d.Scopes) == 0 && (d.Action == Waive || d.Action == Withdraw)
	return whole && slices.Contains(d.Findings, finding)
}

// latest returns the last decision that is about something, and whether that is a waiver which is still in force.
func (d *Dossier) latest(isAbout func(Decision) bool, now time.Time) (Decision, bool) {
	for _, decision := range slices.Backward(d.Decisions) {
		if isAbout(decision) {
			return decision, decision.Action == Waive && (decision.Expires.IsZero() || decision.Expires.After(now))
		}
	}
	return Decision{}, false
}

func (d *Dossier) findingWaiver(finding digest.Digest, now time.Time) (Decision, bool) {
	return d.latest(func(other Decision) bool { return other.concerns(finding) }, now)
}

func (d *Dossier) scopeWaiver(scope report.Scope, now time.Time) (Decision, bool) {
	return d.latest(func(other Decision) bool { return slices.Contains(other.Scopes, scope) }, now)
}

// judgedAt is the moment at which a waiver must be in force. Its expiry holds a release again only if that is still at the gate.
func (d *Dossier) judgedAt(r Release, v Vetting, now time.Time) time.Time {
	if d.waits(r) {
		return now
	}
	return slices.MaxFunc([]time.Time{r.Left, v.Filed}, time.Time.Compare)
}

// Waiver returns the waiver that covers a finding of a report: that of the finding itself or, if each of its
// functions has one, the first of those to expire. The latest of each counts, until it is withdrawn or a report
// is rejected for that finding.
func (d *Dossier) Waiver(r Release, v Vetting, finding digest.Digest, now time.Time) (first Decision, covers bool) {
	now = d.judgedAt(r, v, now)
	if waiver, inForce := d.findingWaiver(finding, now); inForce {
		return waiver, true
	}
	for _, scope := range v.Scopes[finding] {
		waiver, inForce := d.scopeWaiver(scope, now)
		if !inForce {
			return Decision{}, false
		}
		if first.Expires.IsZero() || !waiver.Expires.IsZero() && waiver.Expires.Before(first.Expires) {
			first, covers = waiver, true
		}
	}
	return first, covers
}

// WaiversOn returns each waiver that covers a finding of a report, or one of its functions.
func (d *Dossier) WaiversOn(r Release, v Vetting, finding digest.Digest, now time.Time) (all []Decision) {
	now = d.judgedAt(r, v, now)
	if waiver, inForce := d.findingWaiver(finding, now); inForce {
		all = append(all, waiver)
	}
	for _, scope := range v.Scopes[finding] {
		if waiver, inForce := d.scopeWaiver(scope, now); inForce && !slices.ContainsFunc(all, waiver.equal) {
			all = append(all, waiver)
		}
	}
	return all
}

// Waivers returns those that a new release would be covered by, oldest first.
func (d *Dossier) Waivers(now time.Time) []Decision {
	return slices.DeleteFunc(slices.Clone(d.Decisions), func(waiver Decision) bool {
		isIt := func(latest Decision, inForce bool) bool { return inForce && latest.equal(waiver) }
		if waiver.Action == Waive && len(waiver.Scopes) == 0 {
			return !isIt(d.findingWaiver(waiver.Findings[0], now))
		}
		return !slices.ContainsFunc(waiver.Scopes, func(s report.Scope) bool { return isIt(d.scopeWaiver(s, now)) })
	})
}

// Function returns the one to which a waiver, or its withdrawal, is narrowed, or "".
func (d Decision) Function() string {
	if len(d.Scopes) == 0 {
		return ""
	}
	return d.Scopes[0].Function
}

// pickFinding returns the fingerprint of the finding that a request names by its number.
func pickFinding(v Vetting, request Request) (digest.Digest, error) {
	if request.Finding == 0 && len(v.Findings) == 1 {
		request.Finding = 1
	}
	switch {
	case len(v.Findings) == 0 && request.Action == Waive:
		return "", Invalid.Refuse("report %s is %s, and has no finding to waive; accept it instead", v.Report, v.Verdict)
	case len(v.Findings) == 0:
		return "", Invalid.Refuse("report %s has no finding, and so no waiver; the package's page lists the waivers", v.Report)
	case request.Finding < 1 || request.Finding > len(v.Findings):
		return "", Invalid.Refuse("a waiver covers one finding; name one from 1 to %d", len(v.Findings))
	}
	return v.Findings[request.Finding-1], nil
}

func (d *Dossier) aimWaiver(decision *Decision, r Release, v Vetting, request Request) error {
	finding, err := pickFinding(v, request)
	if err != nil {
		return err
	}
	if d.Standing(r.Digest) == Reject {
		return Conflict.Refuse("%s; only accepting it undoes that", d.Last(r.Digest, Reject).Sentence())
	}
	decision.Findings = []digest.Digest{finding}
	var functions []string
	for _, scope := range v.Scopes[finding] {
		if functions = append(functions, report.Printable(scope.Function)); scope.Function == request.Function {
			decision.Scopes = append(decision.Scopes, scope)
		}
	}
	switch {
	case request.Function == "" || len(decision.Scopes) > 0:
		decision.Expires, err = ParseExpiry(request.Expires, decision.At)
		return err
	case len(functions) == 0:
		return Invalid.Refuse("that finding can only be waived whole; name no function")
	default:
		return Invalid.Refuse("that finding has no use in the function %.80q; choose from %s", request.Function, strings.Join(functions, ", "))
	}
}

// aimWithdrawal needs no function named if the finding has only one waiver.
func (d *Dossier) aimWithdrawal(decision *Decision, r Release, v Vetting, request Request) error {
	finding, err := pickFinding(v, request)
	if err != nil {
		return err
	}
	all := d.WaiversOn(r, v, finding, decision.At)
	i := slices.IndexFunc(all, func(waiver Decision) bool { return waiver.Function() == request.Function })
	if request.Function == "" && len(all) == 1 {
		i = 0
	}
	switch {
	case i < 0 && request.Function == "" && len(all) > 1:
		return Invalid.Refuse("that finding has waivers for %d functions; name the function", len(all))
	case i < 0:
		return Conflict.Refuse("that finding has no such waiver; it may have expired, or been withdrawn already")
	}
	decision.Findings, decision.Scopes = []digest.Digest{finding}, all[i].Scopes
	return nil
}
