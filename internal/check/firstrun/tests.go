package firstrun

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lilygate/internal/debian/source"
	"lilygate/internal/lang"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

const (
	// The scripts know these places too.
	treeMount, testsDir, testRunner = "/old", "/srv/ci/tests", "/srv/ci/test.sh"
	// maxTests is how many autopkgtests are replayed. It is OLD that has them, so NEW cannot push one out.
	maxTests = 12
)

func (t *trial) canReplayTests() bool {
	return t.older != nil && t.Old.Tree != "" && t.Old.Installation.Layers != nil && t.New.Installation.Layers != nil
}

// replayTests runs OLD's tests on both builds that were made here. It returns what NEW did.
func (t *trial) replayTests(ctx context.Context) outcome {
	if !t.canReplayTests() {
		return outcome{}
	}
	const what = "Replaying the old version's tests"
	tests, before, err := t.runOldTests(ctx)
	if err != nil || len(tests) == 0 {
		t.NoteFailure("", what, err) // That is not NEW's doing.
		return outcome{}
	}
	t.standard.allow(before)
	t.standard.sameEnvironment = slices.Equal(t.older.surroundings(), t.newer.surroundings())
	if t.testing, err = t.withTests(ctx, t.newer); err != nil {
		t.SetAside(what, err)
		return outcome{}
	}
	t.tests = tests
	seen, err := t.newer.runOn(ctx, t.testing, order{Probes: tests})
	t.Fail("", err)
	return seen
}

func (t *trial) runOldTests(ctx context.Context) (tests []probe, _ outcome, _ error) {
	for _, l := range loaders {
		if l.Tests != "" && slices.ContainsFunc(t.older.Probes, func(p probe) bool { return p.Language == l.Language && p.Occasion == onLoad }) {
			tests = append(tests, testProbe(path.Join(lang.LoaderDir, l.Tests)))
		}
	}
	spec := sandbox.Spec{
		Root: t.Old.Builder.Base.Layers, Mounts: []sandbox.Mount{{Layer: t.Old.Tree, At: treeMount}}, Limits: sandbox.Limits{Time: time.Minute},
	}
	declared, err := testsDeclared.Call(ctx, t.Workshop.Sandbox, spec, treeMount+"/tree/debian")
	if err != nil || !declared && tests == nil {
		return nil, outcome{}, err
	}
	system, err := t.withTests(ctx, t.older)
	if err != nil {
		return nil, outcome{}, err
	}
	spec.Root, spec.Mounts = system.Layers, nil
	files, err := testLister.Call(ctx, t.Workshop.Sandbox, spec, testsDir)
	if err != nil {
		return nil, outcome{}, err
	}
	for _, file := range files {
		tests = append(tests, testProbe(file))
	}
	seen, err := t.older.runOn(ctx, system, order{Probes: tests})
	return tests, seen, err
}

func testProbe(file string) probe {
	return probe{Occasion: onTest, Path: file, Args: []string{"/bin/bash", testRunner, file}}
}

var testsDeclared = sandbox.Jailed("tests-declared", func(debian string) (bool, error) {
	control, _ := os.ReadFile(debian + "/control") // Without one, it has declared none.
	_, err := os.Stat(debian + "/tests/control")
	return err == nil || strings.Contains(string(control), "autopkgtest-pkg-"), nil
})

var testLister = sandbox.Jailed("tests-listed", func(dir string) ([]string, error) {
	files, err := filepath.Glob(dir + "/*")
	return files[:min(len(files), maxTests)], err
})

// withTests returns a side's installation, which has the build's dependencies, with OLD's tests and what they need.
func (t *trial) withTests(ctx context.Context, v *version) (chroot.Chroot, error) {
	used := own.Only("tests.sh", "tests.pl", "test.sh", "satisfy.sh")
	system, err := v.Installation.Extend(ctx, chroot.Step{
		Name:    "setting up the tests of " + v.Release.Package.String(),
		Command: chroot.Script("tests.sh", slices.Sorted(maps.Keys(v.Files.Packages()))...),
		Files:   used.With(nil),
		Mounts:  []sandbox.Mount{{Layer: t.Old.Tree, At: treeMount}},
		Key:     []string{used.Digest, t.Old.Tree.Key()},
	})
	v.made(system, err)
	return system, err
}

// surroundings returns what is installed besides the version's own packages.
func (v *version) surroundings() []source.Dependency {
	own := v.Files.Packages()
	return slices.DeleteFunc(slices.Clone(v.Installation.Packages), func(d source.Dependency) bool { return own[d.Name] })
}
