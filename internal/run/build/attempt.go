package build

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"

	"lilygate/internal/digest"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

// Shortfall is how much less a build did than it would on a build daemon, the least first.
type Shortfall int

const (
	// NoShortfall is also that of a build which no build daemon makes: a commit's, or one by a recipe's script.
	NoShortfall Shortfall = iota
	// TestsFailed means that the build went on after its tests had failed.
	TestsFailed
	// TestsCutShort means that it went on when they had run out of time.
	TestsCutShort
	// Lenient means that it works here only with nocheck and nostrip.
	Lenient
)

// What build.sh and check.sh print, on a line of its own.
const (
	saysMayTest  = "lilygate: the build may run tests"
	saysFailed   = "lilygate: the tests failed"
	saysCutShort = "lilygate: the tests were cut short"
)

// hostname is the one that sbuild gives its chroots.
const hostname = "sbuild"

// attempt is one way to build.
type attempt struct {
	jobs int
	// lenient sets nocheck, nostrip and noautodbgsym.
	lenient bool
	// onlyGCC does without clang, so that configure sees the compiler of the genuine build.
	onlyGCC bool
}

// raced matches what tools say when a makefile lacks a dependency, and two jobs meet at one file.
var raced = regexp.MustCompile(`(?m)^\S*(ar|ld|ranlib|mv|cp|ln|install|libtool): ` +
	`.*(No such file|File exists|cannot find|truncated|not recognized)|No rule to make target`)

// next returns the attempt to make after one that failed, if there is one that could work.
func (a attempt) next(f flavour, failed *chroot.StepError, mayHaveTested bool) (attempt, bool) {
	_, stopped := errors.AsType[*sandbox.LimitError](failed)
	switch {
	case stopped && (a.lenient || !mayHaveTested):
		return a, false
	case !stopped && a.jobs > 1 && raced.MatchString(failed.Tail):
		a.jobs = 1
	case !a.lenient:
		a.lenient = true
	case f == instrumented && !a.onlyGCC:
		a.onlyGCC = true
	default:
		return a, false
	}
	return a, true
}

// persevere builds a stage into a layer, in one way after another. If none works, the error is the first one's.
func (b Builder) persevere(ctx context.Context, p plan, s stage, step string, into sandbox.Layer) (outcome, error) {
	first := attempt{jobs: b.Jobs, lenient: p.flavour == sanitized || s.part == scripted || b.Package.Commit != nil}
	var firstErr error
	var refusal digest.Digest
	for a, more := first, true; more; {
		made, err := b.try(ctx, p, s, a, step, into)
		if err == nil {
			made.Refusal = refusal
			made.Shortfall = b.shortfall(made.Log, a.lenient && !first.lenient)
			return made, nil
		}
		failed, isStep := errors.AsType[*chroot.StepError](err)
		limit, stopped := errors.AsType[*sandbox.LimitError](err)
		if !isStep || stopped && limit.DiskFull {
			return outcome{}, err
		}
		firstErr, refusal = cmp.Or(firstErr, err), failed.Log
		a, more = a.next(p.flavour, failed, b.remarks(failed.Log)[saysMayTest])
	}
	return outcome{}, firstErr
}

func (b Builder) try(ctx context.Context, p plan, s stage, a attempt, step string, into sandbox.Layer) (outcome, error) {
	var made outcome
	c := b.commands(p, s, a)
	spec := sandbox.Spec{Root: s.root, Files: p.files, Mounts: append(b.warmth(p), output(into)), Hostname: hostname}
	log, err := b.Workshop.Do(ctx, step, spec, func(spec sandbox.Spec) (err error) {
		if !p.watched {
			return b.Workshop.Sandbox.Run(ctx, spec, slices.Concat(c.Before, []sandbox.Command{c.Watched}, c.After)...)
		}
		made.Record, err = c.Watch(ctx, b.Workshop.Sandbox, spec)
		return err
	})
	made.Log = log
	return made, err
}

func (b Builder) shortfall(log digest.Digest, relented bool) Shortfall {
	switch said := b.remarks(log); {
	case relented:
		return Lenient
	case said[saysCutShort]:
		return TestsCutShort
	case said[saysFailed]:
		return TestsFailed
	default:
		return NoShortfall
	}
}

// remarks returns which of the scripts' lines a log holds. A package can print them too, which gains it nothing.
func (b Builder) remarks(log digest.Digest) map[string]bool {
	said := map[string]bool{}
	file, err := b.Workshop.Blobs.Open(log)
	if err != nil {
		return said
	}
	defer file.Close()
	for lines := bufio.NewReader(file); ; {
		line, _, err := lines.ReadLine()
		if err != nil {
			return said
		}
		if text := string(line); text == saysMayTest || text == saysFailed || text == saysCutShort {
			said[text] = true
		}
	}
}
