package behavior

import (
	"context"

	"lilygate/internal/check"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/run/build"
	"lilygate/internal/run/fuzz"
	"lilygate/internal/run/ptrace"
)

// fuzzable is a side's build for the fuzzer.
type fuzzable struct {
	side *check.Side
	// targets is empty for a library, all of which its user may need.
	targets []recipe.Target
	variant build.Variant
	on      build.Installation
}

// build uses the dependencies that the suite has now. AFL++ is of that time too, and need not run on older ones.
func (f *fuzzable) build(ctx context.Context) (err error) {
	s := f.side
	if s.Present != nil {
		if s, err = s.Present(ctx); err != nil {
			return err
		}
	}
	f.on = s.Installation
	f.variant, err = s.Builder.InstrumentedFor(ctx, s.Env, s.Installation, s.Packages, f.targets)
	return err
}

// seeIntoLibrary instruments a side's library too. Without that the fuzzer still sees the user.
func (f *fuzzable) seeIntoLibrary(ctx context.Context) error {
	library := &fuzzable{side: f.side.Library}
	if library.side == nil || len(library.side.Packages) == 0 {
		return nil
	}
	err := library.build(ctx)
	if err == nil {
		f.variant = f.variant.Using(library.variant)
	}
	return err
}

func (f *fuzzable) target(ctx context.Context, t recipe.Target) (fuzz.Target, error) {
	if t.HasToolchain() {
		program, tools, err := f.side.Builder.Fuzzable(ctx, f.side.Installation, t)
		return fuzz.Target{Program: program, Tools: tools}, err
	}
	program, err := f.side.Builder.VariantProgram(ctx, f.on, f.variant, t)
	return fuzz.Target{Program: program, Tools: f.variant.Tools()}, err
}

func (f *fuzzable) libFuzzerProgram(ctx context.Context, t recipe.Target) (*ptrace.Program, error) {
	bridged, err := f.variant.ForLibFuzzer(ctx)
	if err != nil {
		return nil, err
	}
	program, err := f.side.Builder.VariantProgram(ctx, f.on, bridged, t)
	return &program, err
}

// instrument builds NEW for the fuzzer, and OLD too if it is wanted.
func (s *session) instrument(ctx context.Context, targets []recipe.Target, withOld bool) (newer, older *fuzzable, err error) {
	newer, older = &fuzzable{side: s.task.New, targets: targets}, &fuzzable{side: s.task.Old, targets: targets}
	sides := []*fuzzable{newer}
	if withOld {
		sides = append(sides, older)
	}
	err = check.OnEach(ctx, sides, (*fuzzable).build)
	for i, f := range sides {
		if err == nil {
			s.SetAside("Instrumenting the library", f.seeIntoLibrary(ctx))
		}
		if why := f.variant.Unreplayed; why != "" && f == newer {
			s.Note(report.Build, "The package was built a second time for the fuzzer, since %s.", report.Printable(report.OneLine(why)))
		}
		if f.variant.Log != "" {
			s.Logs = append(s.Logs, report.Log{Name: []string{"new", "old"}[i] + " instrumented build", SHA256: f.variant.Log})
		}
	}
	return newer, older, err
}
