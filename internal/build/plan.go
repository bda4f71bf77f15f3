package build

import (
	"slices"
	"strconv"

	"lilygate/internal/chroot"
	"lilygate/internal/digest"
	"lilygate/internal/lineage"
	"lilygate/internal/ptrace"
	"lilygate/internal/sandbox"
)

// plan is how one flavour is built.
type plan struct {
	ptrace.Build
	// serial is Watched with one job at a time.
	serial  sandbox.Command
	watched bool
	files   map[string]sandbox.File
	// parts names all that the result depends on, but for the source.
	parts []string
}

func (p plan) key(source digest.Digest) digest.Digest {
	return digest.Key(append([]string{"build", string(source)}, p.parts...)...)
}

func (b Builder) genuinePlan(env chroot.Chroot) plan {
	return b.plan(genuine, env.Digest())
}

func (b Builder) plan(f flavour, environment string) plan {
	kind, names, files := "binary", []string{"prepare.sh", "build.sh", "collect.sh", "cacher.sh", "shim-" + string(f) + ".sh"}, b.Files()
	switch {
	case b.Trim.Script != nil:
		kind, names, files["recipe-build"] = "script", append(names, "trimmed.sh"), sandbox.File{Data: b.Trim.Script}
	case b.Trim.ArchOnly:
		kind = "any"
	}
	scope, keep := append([]string{kind}, b.Trim.Profiles...), strconv.FormatBool(b.KeepTree)
	unpack := []sandbox.Command{asBuilder(sandbox.Command{Args: []string{"/usr/bin/dpkg-source", "--no-check", "--extract", b.origin(), SourceDir}})}
	with := func(jobs int) sandbox.Command {
		c := asBuilder(chroot.Script("build.sh", append([]string{string(f), strconv.Itoa(jobs)}, scope...)...))
		if b.Package.Commit != nil {
			// A commit has no changelog to give __DATE__ its value.
			c.Env = append(c.Env, "SOURCE_DATE_EPOCH=1577836800")
		}
		return c
	}
	p := plan{watched: f == genuine && !b.Unwatched, serial: with(1), Build: ptrace.Build{
		Watched: with(b.Jobs),
		After:   []sandbox.Command{asBuilder(chroot.Script("collect.sh", keep))},
		Tree:    SourceDir,
	}}
	if b.Package.Commit != nil {
		names = append(names, "checkout.sh", "warm.sh", "detected.sh")
		unpack = []sandbox.Command{asBuilder(chroot.Script("checkout.sh", b.origin(), SourceDir)), asBuilder(chroot.Script("warm.sh", "before"))}
		p.After = append(p.After, asBuilder(chroot.Script("warm.sh", "after")))
	}
	used := own.Only(names...)
	p.Before, p.files = append([]sandbox.Command{chroot.Script("prepare.sh", string(f))}, unpack...), used.With(files)
	if p.parts = slices.Concat([]string{used.Digest, string(b.Trim.Script), environment, keep}, scope); p.watched {
		p.parts = append(p.parts, lineage.Version)
	}
	return p
}
