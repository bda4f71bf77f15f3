package behavior

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/check/footprint"
	"lilygate/internal/check/force"
	"lilygate/internal/digest"
	"lilygate/internal/model/change"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/run/fuzz"
	"lilygate/internal/run/manifest"
)

// headStart is the most time for which the default mode keeps the cores from the
// fuzzer. By then it knows the usual calls, and has found most triggers. In the
// other modes the fuzzer starts at once, and what it finds waits for the standard.
const headStart = 3 * time.Second

// session gathers what the targets show, one after another.
type session struct {
	Outcome
	task *Task
	// reach holds what each target's seeds run, where that is known.
	reach map[string]reach
	// ready is when the builds and the inherited corpora were, less the time that it took to share the time out.
	ready    time.Time
	branches branches
	usage    usage
}

func newSession(task *Task) *session {
	s := &session{task: task, reach: map[string]reach{}, ready: time.Now(), usage: usage{}}
	s.Recipe, s.Old, s.New = *task.Job.Recipe, corpus.Set{}, corpus.Set{}
	s.Covered, s.Code = map[change.Line]bool{}, map[change.Line]bool{}
	return s
}

func (s *session) hasEnough() bool {
	return s.task.Job.FailFast && len(s.Findings) > 0
}

// findTargets gives a package with no recipe its targets.
func (s *session) findTargets(ctx context.Context) error {
	if !s.task.isFound() {
		return nil
	}
	found, err := discover(ctx, s.task)
	s.Add(found.Evidence)
	s.Recipe = found.addTo(s.Recipe)
	for _, o := range found.chosen {
		s.reach[o.Name] = o.reach
	}
	maps.Copy(s.New, found.spare)
	if !s.findInLanguages(ctx) && err == nil && len(found.chosen) == 0 {
		s.Note(report.SetAside, "Nothing was fuzzed: the package has no recipe, and %s.", found.whyNone)
	}
	return err
}

func (s *session) fuzz(ctx context.Context, definitions []recipe.Target) error {
	if len(definitions) == 0 {
		return nil
	}
	k, began := s.task, time.Now()
	targets := s.apportion(ctx, definitions)
	analysis := time.Since(began)
	newer, older, err := s.instrument(ctx, definitions, slices.ContainsFunc(targets, k.needsOldFuzzed))
	if err != nil {
		return err
	}
	// A target that fails is set aside, and the others go on.
	targets = slices.DeleteFunc(targets, func(t *target) bool {
		err := s.prepare(ctx, t, newer, older)
		if k.fail(&s.Evidence, t.Name, err); err != nil {
			return true
		}
		t.samples, err = k.samplesFor(ctx, t)
		s.NoteFailure(t.Name, "The search for samples", err)
		return false
	})
	s.ready = time.Now().Add(-analysis)
	worked := false
	for _, t := range targets {
		if !s.hasEnough() {
			err := s.vet(ctx, t)
			k.failOnNew(&s.Evidence, t.Target, err)
			worked = worked || err == nil
		}
	}
	s.Add(noteUnfuzzed(ctx, k, targets, s.Code, newer.variant.Genuine))
	if !worked && k.isFound() {
		return errors.New("none of the targets that were found could be fuzzed")
	}
	return nil
}

// account fills in the ledger, and tells of what no input got to.
func (s *session) account(ctx context.Context) {
	s.Notes = append(s.Notes, s.branches.notes()...)
	for line := range s.Covered {
		s.Rows.MarkLine(line, ledger.Ran)
	}
	s.Used = map[manifest.Name]bool{}
	for _, name := range slices.Sorted(maps.Keys(s.usage)) {
		uses, err := s.usage.of(ctx, s.task, name)
		s.task.fail(&s.Evidence, name, err)
		for i, use := range uses {
			d := s.task.Differences[i]
			s.Used[d.Name] = s.Used[d.Name] || use == footprint.Used
		}
	}
}

// vet fuzzes a target on NEW, and judges each input that the fuzzer keeps.
func (s *session) vet(ctx context.Context, t *target) (err error) {
	k := s.task
	defer k.Watcher.Begin(check.Fuzzing, fmt.Sprintf("fuzzing %s (%s)", k.New.Release.Package, t.Name))()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	j, err := newJudge(ctx, s, t)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, j.close()) }()

	f := &fuzzing{judge: j, queue: newQueue(), timeline: report.Timeline{{}}, giveUp: cancel}
	f.mayEndEarly = k.mayEndEarly(ctx, j.coverage.Code)
	for _, referred := range k.Job.Leads {
		if referred.Target == t.Name {
			f.queue.lead(lead{input: referred.Input, dangerous: true})
		}
	}
	began := time.Now()
	complete, err := j.work(ctx, f.queue, func(ready bool) {
		if ready || !k.Plan.Steers || time.Since(began) > min(headStart, t.share/2) {
			f.start(ctx)
		}
	})
	f.end()
	s.Spared += f.spared
	if complete && err == nil {
		j.replayedOnArchived, err = j.replayArchived(ctx, corpus.Distinct(slices.Concat(t.seeds(), f.queue.all())))
	}
	if complete && err == nil {
		// Forcing still goes where this would have.
		s.NoteFailure(t.Name, "The run in other circumstances", j.vary(ctx, slices.Concat(t.seeds(), f.queue.all()), max(leastVaried, t.share/variedPart)))
	}
	if k.Job.Audit && err == nil {
		err = j.noteRare()
	}
	s.record(j, f.stats, f.timeline.Add(j.tally.progress(t.progress(f.stats)).Sample()), complete)
	if err == nil && complete {
		err = f.err
	}
	if err == nil && complete && f.stats.Execs == 0 {
		err = errors.New("the fuzzer ran nothing")
	}
	// A found target that failed is set aside, so what it ran must not vouch for the release.
	if err == nil || !k.isFound() {
		s.cover(j, f.queue.all())
		j.inputs, s.judges = s.Judged[len(s.Judged)-1].Inputs, append(s.judges, j)
	}
	if err != nil || !complete {
		return err
	}
	if err := s.bequeath(ctx, j, f.queue.all()); err != nil || !k.Job.Sanitizers || t.HasToolchain() {
		return err
	}
	// The corpus leaves out what crashes, and a fault need not show as new coverage.
	notes, err := sanitize(ctx, k, t, corpus.Distinct(slices.Concat(s.New[t.Name].Inputs(), f.queue.all())))
	s.Notes = append(s.Notes, notes...)
	s.NoteFailure(t.Name, "The replay with sanitizers", err)
	return nil
}

// cover counts what a target has run.
func (s *session) cover(j *judge, found [][]byte) {
	maps.Copy(s.Covered, j.coverage.executed())
	var telling [][]byte
	for _, f := range j.findings {
		telling = append(telling, f.Input)
	}
	s.Judged = append(s.Judged, force.Target{
		Name: j.target.Name, Program: j.target.newer, Interpreter: j.target.Interpreter, Ran: j.coverage.executed(),
		Inputs: corpus.Distinct(slices.Concat(telling, j.coverage.firsts(), j.target.seeds(), found)),
	})
}

// record puts a target's results in the report.
func (s *session) record(j *judge, stats fuzz.Stats, timeline report.Timeline, complete bool) {
	s.Add(check.Evidence{Findings: j.findings, Notes: j.notes, Features: j.features})
	s.Referred = append(s.Referred, j.leads...)
	s.Targets = append(s.Targets, report.Target{
		Name:                j.target.Name,
		Execs:               stats.Execs,
		ChangedLines:        len(j.coverage.Code),
		ChangedLinesCovered: len(j.coverage.executed()),
		LibFuzzerExecs:      stats.LibFuzzerExecs,
		EveryExecChecked:    stats.Checked,
		Runs:                s.task.describeTarget(j.target),
		SecondsFuzzed:       stats.Elapsed.Round(time.Millisecond).Seconds(),
		InputsInherited:     len(j.target.inherited.Entries),
		InputsTraced:        len(j.profiles),
		StandardProfiles:    j.rules.Standards(),
		InputsOnArchived:    j.replayedOnArchived,
		CutShort:            !complete,
		Timeline:            timeline,
	})
	for _, line := range j.coverage.Code {
		s.Code[line] = true
	}
	s.branches.add(j.coverage)
}

// bequeath makes the corpus that NEW leaves to its successor, if it is accepted.
func (s *session) bequeath(ctx context.Context, j *judge, found [][]byte) error {
	t := j.target
	grown, err := s.task.distil(ctx, t, t.fuzzable, append(t.seeds(), found...))
	if err != nil {
		return err
	}
	grown.Build = buildOf(t.newer)
	for i, entry := range grown.Entries {
		grown.Entries[i].Profile = j.profiles[digest.Of(entry.Input)]
	}
	s.New[t.Name] = grown
	return nil
}
