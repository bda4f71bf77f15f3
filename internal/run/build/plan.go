package build

import (
	"cmp"
	"slices"
	"strconv"

	"lilygate/internal/digest"
	"lilygate/internal/run/buildlog"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/replay"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/run/watched"
)

// plan is how one flavour is built.
type plan struct {
	flavour flavour
	stages  []stage
	watched bool
	files   map[string]sandbox.File
	// inputs names all that the result depends on, but for the source.
	inputs []string
}

// stage is one part of a build, and the system that it is made in.
type stage struct {
	part part
	root []sandbox.Layer
	// environment names what root has installed.
	environment string
}

func (p plan) key(source digest.Digest) digest.Digest {
	return digest.Key(append([]string{"build", string(source)}, p.inputs...)...)
}

func (b Builder) plan(f flavour, stages ...stage) plan {
	p := plan{flavour: f, stages: stages, watched: f == genuine && !b.Unwatched, files: b.Files()}
	names := []string{
		"prepare.sh", "build.sh", "collect.sh", "cacher.sh", "unstripped.sh", "tests.pl", "check.sh",
		"shim-tool.sh", "shim-" + string(f) + ".sh",
	}
	if b.Trim.Script != nil {
		names, p.files["recipe-build"] = append(names, "trimmed.sh"), sandbox.File{Data: b.Trim.Script}
	}
	if b.Package.Commit != nil {
		names = append(names, "checkout.sh", "warm.sh", "detected.sh")
	}
	used := own.Only(names...)
	p.files = used.With(p.files)
	p.inputs = []string{used.Digest, string(b.Trim.Script), strconv.FormatBool(b.KeepTree), b.testSeconds()}
	for _, s := range stages {
		p.inputs = append(p.inputs, string(s.part), s.environment)
	}
	p.inputs = append(p.inputs, b.Trim.Profiles...)
	if f == instrumented {
		p.files, p.inputs = withGCC.With(p.files), append(p.inputs, withGCC.Digest)
	}
	if p.watched {
		p.inputs = append(p.inputs, buildlog.Version, replay.Version)
	}
	return p
}

func (b Builder) testSeconds() string {
	return strconv.Itoa(int(cmp.Or(b.TestTime, testTime).Seconds()))
}

// commands returns what one attempt at a stage runs.
func (b Builder) commands(p plan, s stage, a attempt) watched.Build {
	f, lenient := string(p.flavour), strconv.FormatBool(a.lenient)
	arguments := slices.Concat([]string{f, strconv.Itoa(a.jobs), lenient, string(s.part)}, b.Trim.Profiles)
	keepsTree := b.KeepTree && s.part == p.stages[0].part
	c := watched.Build{
		Before:  []sandbox.Command{chroot.Script("prepare.sh", f, lenient, strconv.FormatBool(a.onlyGCC), b.testSeconds())},
		Watched: asBuilder(chroot.Script("build.sh", arguments...)),
		After:   []sandbox.Command{chroot.Script("collect.sh", string(s.part), strconv.FormatBool(keepsTree))},
		Tree:    SourceDir,
	}
	if b.recordsCompilers() && s.part == p.stages[0].part {
		c.Compilers = watched.Compilers{Record: "/out" + compiledDir, Added: shimsAdd}
	}
	if b.Package.Commit == nil {
		extract := sandbox.Command{Args: []string{"/usr/bin/dpkg-source", "--no-check", "--extract", b.origin(), SourceDir}}
		c.Before = append(c.Before, asBuilder(extract))
		return c
	}
	c.Before = append(c.Before,
		asBuilder(chroot.Script("checkout.sh", b.origin(), SourceDir)), asBuilder(chroot.Script("warm.sh", "before")))
	// A commit has no changelog to give __DATE__ its value.
	c.Watched.Env = append(c.Watched.Env, "SOURCE_DATE_EPOCH=1577836800")
	c.After = append(c.After, asBuilder(chroot.Script("warm.sh", "after")))
	return c
}
