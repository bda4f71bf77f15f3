package oracle

import (
	"bytes"
	"slices"
	"strings"

	"lilygate/internal/model/job"
	"lilygate/internal/model/trace"
)

// Target is what the rules need to know of one.
type Target struct {
	// Rough says that a difference in everyday calls means nothing, since nobody
	// has seen to it that the package is used as intended.
	Rough bool
	// Interpreter says that an input may itself ask for any call.
	Interpreter bool
	// Password is the right one, for a program that asks for one.
	Password string
}

// Run is NEW's trace on an input, with what the rules see in it.
type Run struct {
	trace.Trace
	Input []byte
	Behavior
	// Capabilities is empty where the mode knows of none.
	Capabilities Profile
}

// Shows reports whether the run has all of a difference.
func (r Run) Shows(d Difference) bool {
	return d.ShowsIn(r.Profile.Join(r.Capabilities))
}

// Rules is all that a mode knows, for one target: profiles, capabilities and passwords.
type Rules struct {
	Oracle
	target Target
	// capabilities holds those of the standard inputs on NEW, and shared those that OLD has on them.
	capabilities, shared Profile
}

// NewRules returns rules to which nothing is standard yet.
func NewRules(mode job.Mode, target Target) *Rules {
	if mode != job.Default {
		target.Password = ""
	}
	// A watch may be set to the selective mode for its sake, and not for comparison, so it too must bear with such targets.
	if mode != job.Default && mode != job.Selective {
		target = Target{}
	}
	return &Rules{Oracle: New(mode, nil), target: target}
}

// IsInterpreter reports whether the mode treats the target as one.
func (r *Rules) IsInterpreter() bool {
	return r.target.Interpreter
}

// See reads NEW's trace on an input.
func (r *Rules) See(input []byte, t trace.Trace) Run {
	return Run{Trace: t, Input: input, Behavior: Observe(t), Capabilities: r.capabilitiesIn(t, input)}
}

func (r *Rules) capabilitiesIn(t trace.Trace, input []byte) Profile {
	if r.mode != job.Default && !r.target.Rough && !r.target.Interpreter {
		return nil
	}
	return Capabilities(t, input)
}

// Questions reports whether OLD must be asked before a seed may count as standard.
func (r *Rules) Questions(seed Run) bool {
	// A start-up is the same whatever the input.
	atStart := slices.DeleteFunc(slices.Clone(r.shared), func(c string) bool { return !strings.HasSuffix(c, atStartup) })
	return r.mayBypass(seed) || !Gains(seed.Capabilities, atStart, r.capabilities).Empty()
}

// Answer takes OLD's trace on a seed, and reports whether the seed may count as
// standard, and what it then gains. A recipe vouches for its own seeds.
func (r *Rules) Answer(seed Run, older trace.Trace, vouched bool) (gains Profile, standard bool) {
	had := r.capabilitiesIn(older, seed.Input)
	r.shared, gains = r.shared.Join(had), Gains(seed.Capabilities, had, r.capabilities).Added
	return gains, !r.Bypasses(seed, older) && !slices.ContainsFunc(gains, func(c string) bool {
		return IsGrave(c) || IsNotable(c) && !vouched && !r.target.Rough
	})
}

// Admit makes a seed's behaviour standard.
func (r *Rules) Admit(seed Run) {
	r.standard[seed.Profile.Key()], r.capabilities = seed.Profile, r.capabilities.Join(seed.Capabilities)
}

// AreStandard reports whether the standard inputs have all of some capabilities.
func (r *Rules) AreStandard(some Profile) bool {
	return len(some.without(r.capabilities)) == 0
}

func (r *Rules) mayBypass(newer Run) bool {
	_, typed, _ := bytes.Cut(newer.Input, []byte("\n"))
	return r.target.Password != "" && !bytes.Contains(typed, []byte(r.target.Password)) && Succeeded(newer.Trace)
}

// Bypasses reports whether NEW takes a wrong password that OLD refuses.
func (r *Rules) Bypasses(newer Run, older trace.Trace) bool {
	return r.mayBypass(newer) && !Bypass(newer.Trace, older).Empty()
}

// Suspects reports whether OLD must be asked about an input.
func (r *Rules) Suspects(newer Run) bool {
	return r.Questions(newer) || !r.target.Rough && r.Doubts(newer.Behavior)
}

// Grave returns the part of a difference that needs no standard to be suspicious.
func (r *Rules) Grave(newer Run, older trace.Trace) Difference {
	had := r.capabilitiesIn(older, newer.Input)
	if r.target.Interpreter || r.stopsShort(newer, older) || r.mayBypass(newer) || !slices.ContainsFunc(Gains(newer.Capabilities, had, nil).Added, IsGrave) {
		return Difference{}
	}
	return Gains(newer.Capabilities, had, r.capabilities)
}

func (r *Rules) stopsShort(newer Run, older trace.Trace) bool {
	return older.Ending != newer.Ending && !Succeeded(older) && (r.target.Rough || !older.Ending.Finished())
}

// Differ returns what is suspicious about NEW's run on an input, given OLD's.
func (r *Rules) Differ(newer Run, older trace.Trace) Difference {
	if r.Bypasses(newer, older) {
		return Bypass(newer.Trace, older)
	}
	had := r.capabilitiesIn(older, newer.Input)
	if r.stopsShort(newer, older) {
		had = had.Join(r.shared) // OLD might have gone on to what it does on the seeds.
	}
	gains := Gains(newer.Capabilities, had, r.capabilities)
	if r.target.Rough || r.target.Interpreter && !gains.Empty() {
		return gains
	}
	difference := r.Judge(newer.Behavior, Observe(older))
	difference.Added = difference.Added.Join(gains.Added)
	return difference
}
