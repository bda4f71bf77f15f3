// Package install owns the check of what maintainer scripts do. It has dpkg install, upgrade, remove and purge every
// binary package under a tracer, and holds a grave act that the old version's scripts did not commit.
package install

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/run/chroot"
)

// maxNews is how many of the scripts' harmless acts a note names.
const maxNews = 12

// outcome is what became of one side's scripts.
type outcome struct {
	actions []action
	faults  []fault
	// before holds what the old scripts did on the systems that were then upgraded.
	before []action
	unmet  []string
	tail   string
	// errs says why some system gave no record at all.
	errs []error
}

// Check runs NEW's maintainer scripts, and OLD's if that is needed to tell what is new.
func Check(ctx context.Context, b check.Builds) check.Evidence {
	began := time.Now()
	held, e := compare(ctx, b)
	e.Report(ctx, b, report.Install, report.ByInstall, held, began)
	return e
}

func compare(ctx context.Context, b check.Builds) (_ []report.Action, e check.Evidence) {
	c, err := newCycle(ctx, b)
	if err != nil {
		e.Fail("", err)
		return nil, e
	}
	systems := c.systems()
	newer := c.runAll(ctx, systems)
	markRan(&e.Rows, systems, newer)

	var older outcome
	if c.older != nil && (slices.ContainsFunc(newer.actions, action.isGrave) || len(newer.faults)+len(newer.errs) > 0) {
		past := cycle{side: c.older, all: c.previous}
		older = past.runAll(ctx, past.systems())
	}
	held, noted := news(newer.actions, slices.Concat(older.actions, slices.DeleteFunc(newer.before, action.isGrave)), c.older != nil)
	noteNews(&e, noted, c.older != nil)
	weighFaults(&e, newer, older, c.previous)
	return held, e
}

func newCycle(ctx context.Context, b check.Builds) (c cycle, err error) {
	c.side = b.New
	if c.all, err = readBinaries(ctx, b.New); err != nil {
		return c, err
	}
	hasScripts := slices.ContainsFunc(c.all, func(pkg binary) bool { return len(pkg.Scripts) > 0 })
	if hasScripts && b.Old != nil && b.Old.Packaged.Layer != "" {
		c.older = b.Old
		c.previous, err = readBinaries(ctx, b.Old)
	}
	return c, err
}

// systems returns the groups of packages that need running.
func (c cycle) systems() []group {
	return groups(c.all, func(pkg binary) bool { return needsRunning(pkg, c.previous) })
}

func (c cycle) runAll(ctx context.Context, systems []group) (o outcome) {
	for _, g := range systems {
		h, err := c.run(ctx, g)
		if err != nil {
			o.errs = append(o.errs, err)
			continue
		}
		o.actions = slices.Concat(o.actions, actionsOf(h.Life, g), actionsOf(h.Upgrade, g))
		o.before, o.unmet = append(o.before, actionsOf(h.Before, g)...), append(o.unmet, h.Unmet...)
		for _, f := range h.faults(g) {
			f.excused = f.excused || len(h.Unmet) > 0
			o.faults, o.tail = append(o.faults, f), h.Tail
		}
	}
	return o
}

// markRan leaves a script as reading has left it if it did not come to its end, or if its other branches cannot be read.
func markRan(rows *ledger.Rows, systems []group, o outcome) {
	if len(o.errs) > 0 {
		return
	}
	for _, b := range slices.Concat(systems...) {
		for name, s := range b.Scripts {
			if s.InShell && !slices.ContainsFunc(o.faults, func(f fault) bool { return f.pkg == b.Name && f.script == name }) {
				rows.MarkFile(b.Name, "DEBIAN/"+name, ledger.Mark{Status: ledger.Ran})
			}
		}
	}
}

func noteNews(e *check.Evidence, news []string, hasOld bool) {
	if more := len(news) - maxNews; more > 0 {
		news = append(news[:maxNews], "do "+report.Counted(more, "more thing"))
	}
	switch {
	case len(news) == 0:
	case hasOld:
		e.Note(report.Ships, "Unlike the old ones, the maintainer scripts %s.", strings.Join(news, "; "))
	default:
		e.Note(report.Ships, "The maintainer scripts %s.", strings.Join(news, "; "))
	}
}

// weighFaults holds a release whose scripts could not be followed to their end, unless that is not its doing.
func weighFaults(e *check.Evidence, newer, older outcome, previous group) {
	for _, err := range newer.errs {
		if check.IsPastLimit(err) && slices.ContainsFunc(older.errs, check.IsPastLimit) {
			e.NoteFailure("", "Running the maintainer scripts, as for the old version,", err)
		} else {
			e.Fail("", err)
		}
	}
	for _, err := range older.errs {
		if check.IsTemporary(err) {
			e.Fail("", err)
		} else {
			e.NoteFailure("", "Running the old version's maintainer scripts", err)
		}
	}
	if len(newer.unmet) > 0 {
		unmet := report.Named(slices.Compact(slices.Sorted(slices.Values(newer.unmet))))
		e.Note(report.SetAside, "The maintainer scripts ran without %s, which could not be installed.", report.Printable(unmet))
	}
	isExcused := func(f fault) bool {
		return f.excused && !f.stalled || slices.ContainsFunc(older.faults, func(old fault) bool { return f.isLike(old, previous) })
	}
	if i := slices.IndexFunc(newer.faults, func(f fault) bool { return !isExcused(f) }); i >= 0 {
		cause := &check.AdvisedError{
			Cause:  newer.faults[i].text,
			Advice: "Read the script by hand: failing or stalling in the sandbox is one way to dodge vetting.",
		}
		e.Fail("", &chroot.StepError{Step: "running the maintainer scripts", Err: cause, Tail: newer.tail})
	} else if len(newer.faults) > 0 {
		e.NoteFailure("", "The rest of a maintainer script", errors.New(newer.faults[0].text))
	}
}
