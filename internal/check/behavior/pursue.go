package behavior

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/model/change"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
)

// pursued is how far from a forced finding's lines the change is aimed at.
const pursued = 10

// Pursue takes what forcing has shown, and spends some time in search of inputs that do the same. It returns that
// evidence, with a finding that has an input in the place of each forced one for which there is one. Of some earlier
// findings, it also looks into those that are known only by reading, at lines that nothing else has shown.
func (o *Outcome) Pursue(ctx context.Context, forced check.Evidence, earlier []report.Finding, limit time.Duration) check.Evidence {
	var proved []report.Finding
	isProved := func(f report.Finding) bool {
		return slices.ContainsFunc(slices.Concat(o.Findings, proved), func(proof report.Finding) bool { return upgrades(proof, f) })
	}
	open := slices.DeleteFunc(slices.Concat(forced.Findings, unshown(earlier, slices.Concat(o.Findings, forced.Findings))), func(f report.Finding) bool {
		return isProved(f) || len(o.judgesFor(f)) == 0
	})
	// Few hashes give way, so they get what the others leave.
	isHash := func(f report.Finding) bool { return f.Forcing.Waits == report.ForHash }
	hashes, others := slices.DeleteFunc(slices.Clone(open), func(f report.Finding) bool { return !isHash(f) }), slices.DeleteFunc(open, isHash)
	end := time.Now().Add(limit)
	for _, group := range [][]report.Finding{others, hashes} {
		for n, f := range group {
			until := time.Now().Add(time.Until(end) / time.Duration(len(group)-n))
			for judges := o.judgesFor(f); len(judges) > 0 && !isProved(f) && time.Now().Before(until); judges = judges[1:] {
				j, known := judges[0], len(judges[0].findings)
				ran, err := j.pursue(ctx, f, time.Until(until)/time.Duration(len(judges)))
				proved = append(proved, j.findings[known:]...)
				for line := range ran {
					o.Covered[line] = true
					forced.Rows.MarkLine(line, ledger.Ran)
				}
				// The forced finding stands, so nothing is lost.
				forced.NoteFailure(j.target.Name, "The search for an input", err)
			}
		}
	}
	forced.Findings = slices.Concat(proved, slices.DeleteFunc(slices.Clone(forced.Findings), isProved))
	return forced
}

// unshown returns a stand-in for each line that reading has found, and that no run has: a forced finding with no guard.
func unshown(read, ran []report.Finding) (open []report.Finding) {
	for _, f := range read {
		for _, l := range f.Locations {
			isShown := func(other report.Finding) bool { return shows(other, l) }
			if f.Gain != nil && l.Zone != report.Trigger && !slices.ContainsFunc(ran, isShown) && !slices.ContainsFunc(open, isShown) && len(open) < check.MaxFindings {
				l.Zone = report.Both
				open = append(open, report.Finding{Forcing: &report.Forcing{}, Locations: []report.Location{l}})
			}
		}
	}
	return open
}

func shows(f report.Finding, l report.Location) bool {
	return slices.ContainsFunc(f.Locations, func(own report.Location) bool { return own.File == l.File && own.Line == l.Line })
}

// judgesFor returns those of the targets that may lead to a forced finding, its own first.
func (o *Outcome) judgesFor(f report.Finding) (judges []*judge) {
	if f.Forcing == nil || f.Forcing.Waits == report.ForChance {
		return nil
	}
	for _, j := range o.judges {
		hasCode := slices.ContainsFunc(j.coverage.Code, func(line change.Line) bool { return isNear(f, line) })
		switch {
		case !hasCode:
		case j.target.Name == f.Target:
			judges = slices.Insert(judges, 0, j)
		case f.Target == "":
			judges = append(judges, j)
		}
	}
	return judges
}

func isNear(f report.Finding, line change.Line) bool {
	return slices.ContainsFunc(f.Locations, func(l report.Location) bool {
		return l.File == line.File && max(l.Line-line.Number, line.Number-l.Line) <= pursued
	})
}

// upgrades reports whether a finding with an input shows the act of a forced one, from the same lines. The same act may
// have two guards, and a key for one says nothing of the other.
func upgrades(proof, forced report.Finding) bool {
	if forced.Forcing == nil || !proof.HasInput() || len(forced.Locations) == 0 {
		return false
	}
	for _, name := range forced.Syscalls {
		isIt := func(c report.Call) bool { return c.Name == name }
		if !slices.Contains(proof.Syscalls, name) && !slices.ContainsFunc(proof.Also, isIt) {
			return false
		}
	}
	shown := func(zone report.Zone) (some, all bool) {
		all = true
		for _, l := range forced.Locations {
			if l.Zone == zone {
				some, all = some || shows(proof, l), all && shows(proof, l)
			}
		}
		return some, all
	}
	someActs, allActs := shown(report.Both)
	someGuards, allGuards := shown(report.Trigger)
	return (someActs || allActs) && (someGuards || allGuards) && (someActs || someGuards)
}

// pursue aims at the changed lines around a forced finding as if they were all of the change, and returns those that ran.
func (j *judge) pursue(ctx context.Context, f report.Finding, limit time.Duration) (ran map[change.Line]bool, err error) {
	k := j.task
	defer k.Watcher.Begin(check.Fuzzing, fmt.Sprintf("looking for an input that does what was forced in %s (%s)", k.New.Release.Package, j.target.Name))()
	first := j.coverage
	defer func() { j.coverage = first }()
	if err := j.open(ctx, narrowed(k.Change, func(line change.Line) bool { return isNear(f, line) }, first.Code)); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, j.close()) }()
	j.coverage.aim.Concentrate()
	for _, l := range f.Locations {
		j.coverage.aim.Suggest(change.Line{File: l.File, Number: l.Line}, f.Forcing.Value)
	}
	j.coverage.offer(j.target)
	// The latest have got furthest.
	openers := first.aim.Openers()
	slices.Reverse(openers)
	inputs := slices.Concat(j.target.Seeds, openers, j.inputs, j.target.samples)
	if f.Target == j.target.Name {
		inputs = slices.Insert(inputs, 0, f.Input)
	}
	until := time.Now().Add(limit)
	needsCircumstance := slices.Contains([]report.Wait{report.ForDate, report.ForHost, report.ForVariable}, f.Forcing.Waits)
	err = j.aimAlone(ctx, corpus.Distinct(inputs), func() bool {
		return time.Now().After(until) || needsCircumstance && len(j.coverage.questions) > 0 ||
			slices.ContainsFunc(j.findings, func(proof report.Finding) bool { return upgrades(proof, f) })
	})
	if err == nil && needsCircumstance {
		err = j.vary(ctx, nil, time.Until(until))
	}
	if err != nil {
		return nil, err
	}
	return j.coverage.executed(), nil
}

// narrowed returns the part of a change that has some of its lines of code.
func narrowed(whole change.Change, keep func(change.Line) bool, code []change.Line) change.Change {
	part := change.Change{Tree: whole.Tree, Ranges: map[string][]change.Range{}}
	for _, line := range slices.SortedFunc(slices.Values(code), change.Line.Compare) {
		hunk, _ := whole.Hunk(line.File, line.Number)
		switch ranges := part.Ranges[line.File]; {
		case !keep(line):
		case len(ranges) > 0 && ranges[len(ranges)-1].Last >= max(hunk.First, line.Number-pursued):
			ranges[len(ranges)-1].Last = line.Number
		default:
			part.Ranges[line.File] = append(ranges, change.Range{First: line.Number, Last: line.Number})
		}
	}
	return part
}

// aimAlone has the solver start from some inputs, with no fuzzer beside it, and judges all that runs anything new.
func (j *judge) aimAlone(ctx context.Context, inputs [][]byte, done func() bool) (err error) {
	q := newQueue()
	for worked := true; (worked || len(inputs) > 0) && !done() && !j.satisfied() && ctx.Err() == nil; {
		if inputs, err = j.coverage.sweepUnjudged(inputs, q); err != nil {
			return err
		}
		if worked, err = j.coverage.tryAimed(q, false); err != nil {
			return err
		}
		for leads := q.takeUrgent(); len(leads) > 0; leads = q.takeUrgent() {
			for i := 0; i < len(leads) && !j.satisfied(); i++ {
				if err := j.examine(leads[i], q); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
