package behavior

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"lilygate/internal/check/locate"
	"lilygate/internal/check/oracle"
	"lilygate/internal/check/scout"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/probe"
)

// besideC is the part of the time that harnesses which were found in other languages get, if there are other targets.
const besideC = 4

// findInLanguages adds the targets in Python, Go and Rust that get into a changed function, and reports whether there are any.
func (s *session) findInLanguages(ctx context.Context) bool {
	k := s.task
	for _, inherited := range k.inheritedTargets() {
		if len(s.New) < maxSpare && inherited.HasToolchain() {
			s.New[inherited.Name] = k.Job.Inherited[inherited.Name]
		}
	}
	if k.Old == nil || k.Job.Through != nil || !k.Plan.Aims {
		return false
	}
	proposal, err := scout.Propose(ctx, k.Builds)
	s.NoteFailure("", "The search for functions to fuzz", err)
	before := len(s.Recipe.Targets)
	for _, t := range proposal.Targets {
		fit, err := k.isFit(ctx, t, proposal)
		if s.NoteFailure(t.Name, "The target "+t.Name, err); fit {
			s.Recipe.Targets = append(s.Recipe.Targets, t)
		}
	}
	return len(s.Recipe.Targets) > before
}

func (k *Task) isFit(ctx context.Context, t recipe.Target, proposal scout.Proposal) (bool, error) {
	program, err := k.New.Builder.Program(ctx, k.New.Installation, t)
	if err != nil {
		return false, err
	}
	measure, err := probe.NewCoverage(ctx, k.Workshop.Sandbox, program, proposal.Bodies, false)
	if err != nil {
		return false, err
	}
	paths, err := measure.Probe(t.Seeds, trace.Watch{}, traceLimit)
	fit := slices.ContainsFunc(paths, func(p trace.Path) bool { return len(p.Lines) > 0 })
	if err == nil && !fit {
		err = errors.New("no seed gets into a changed function, or into one that calls it")
	}
	return fit, errors.Join(err, measure.Close())
}

// fuzzInLanguages fuzzes the harnesses that have a toolchain. They need no other build of the package.
func (s *session) fuzzInLanguages(ctx context.Context) {
	k := s.task
	definitions := slices.DeleteFunc(slices.Clone(s.Recipe.Targets), func(t recipe.Target) bool { return !t.HasToolchain() })
	total := k.Job.Duration
	if len(definitions) < len(s.Recipe.Targets) {
		total /= besideC
	}
	for _, definition := range definitions {
		if s.hasEnough() {
			return
		}
		t := &target{Target: definition, inherited: k.Job.Inherited[definition.Name], share: max(minShare, total/time.Duration(len(definitions)))}
		err := s.prepare(ctx, t, &fuzzable{side: k.New}, &fuzzable{side: k.Old})
		if err == nil {
			err = s.vetUnforced(ctx, t)
		}
		if k.isFound() { // Even past a limit: the harness may be what makes a function fill the disk.
			s.NoteFailure(t.Name, "The target "+t.Name, err)
		} else {
			s.Fail(t.Name, err)
		}
	}
}

// vetUnforced keeps a target from the forcing of machine code, which knows nothing of its runtime.
func (s *session) vetUnforced(ctx context.Context, t *target) error {
	judged, judges := s.Judged, s.judges
	defer func() { s.Judged, s.judges = judged, judges }()
	s.ready = time.Now()
	return s.vet(ctx, t)
}

// callsBlindly reports whether nobody has seen to it that a target uses a library in Python, Go or Rust as intended.
// Such functions start programs and reach the network as their daily work, so a gain counts only if it waits for a key.
func (j *judge) callsBlindly() bool {
	return j.task.isFound() && j.target.HasToolchain()
}

// isSlight leaves what is grave, and not yet excused. What loading a library does is another check's to judge.
func isSlight(j *judge, s *suspect) (string, bool, error) {
	if !j.callsBlindly() {
		return "", false, nil
	}
	isLeft := func(c string) bool { return oracle.IsGrave(c) && !oracle.IsAtStartup(c) && !j.unkeyed.Has(c) }
	if !slices.ContainsFunc(s.difference.Added, isLeft) {
		return "", true, nil
	}
	s.difference.Added = slices.DeleteFunc(slices.Clone(s.difference.Added), func(c string) bool { return !isLeft(c) && c != "clone" })
	return "", false, nil
}

// isUnkeyed excuses a gain that needs no secret constant of the change's. It also excuses one that is made by
// unchanged lines, if other inputs have that capability in both versions.
func isUnkeyed(j *judge, s *suspect) (string, bool, error) {
	if !j.callsBlindly() {
		return "", false, nil
	}
	isUsual := j.rules.AreStandard(s.difference.Added) && !slices.ContainsFunc(oracle.Odd(s.newer.Trace, s.difference.Added), func(e trace.Event) bool {
		return len(e.Stack) > 0 && j.task.Change.Has(e.Stack[0].File, e.Stack[0].Number)
	})
	isSeed := slices.ContainsFunc(j.target.seeds(), func(seed []byte) bool { return bytes.Equal(seed, s.input) })
	if !isUsual {
		if isKeyed, err := j.needsSecret(s); isKeyed || err != nil {
			return "", false, err
		}
	}
	// Another input may yet show the same behind a key, unless it needs none.
	if isUsual || isSeed {
		j.unkeyed = j.unkeyed.Join(s.difference.Added)
	}
	return "Called on an ordinary input, the new version has gained: " + kinds(s.difference) + ".", true, nil
}

// needsSecret reports whether a difference goes away without a constant that the change tests for, and that neither OLD nor
// NEW's documentation has. An inherited input may have been planted.
func (j *judge) needsSecret(s *suspect) (bool, error) {
	j.shrink(s)
	t := &trial{on: j.on, suspect: *s, until: time.Now().Add(shrinkTime)}
	// A key that is computed is in no dictionary.
	for _, token := range slices.Concat(keyword.FindAll(s.input, maxKeywords), j.coverage.dictionary()) {
		has := func(input []byte) bool { return bytes.Contains(input, token) }
		if !has(s.input) || slices.ContainsFunc(j.target.Seeds, has) ||
			t.try(bytes.ReplaceAll(s.input, token, bytes.Repeat([]byte("q"), len(token)))) != locate.Harmless {
			continue
		}
		if isSecret, err := j.isSecretKey(string(token)); isSecret || err != nil {
			return isSecret, err
		}
	}
	return false, nil
}
