package build

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/model/recipe"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

//go:embed toolchain
var toolchainScripts embed.FS

var forToolchains, driver = chroot.LoadScripts(toolchainScripts), forTargets.Only("lilygate-driver.c", "lilygate-marks.h")

const (
	// startupTime is how long a runtime may take to load the package, before its first input.
	startupTime = 15 * time.Second
	// maxSource is the largest file that is looked for in the source tree.
	maxSource = 4 << 20
	// maxNamesakes is how many of the tree's files of one name it is compared with.
	maxNamesakes = 2000
)

// Fuzzable returns a target that has a toolchain as AFL++ runs it, and the image with that AFL++. The package needs no other build.
func (b Builder) Fuzzable(ctx context.Context, on Installation, target recipe.Target) (ptrace.Program, []sandbox.Layer, error) {
	fuzzer, err := b.Base.WithFuzzer(ctx)
	if err != nil {
		return ptrace.Program{}, nil, err
	}
	program, err := b.withToolchain(ctx, on, instrumented, target, sandbox.Mount{Layer: fuzzer.Top(), At: "/fuzzer"})
	return program, fuzzer.Layers, err
}

func (b Builder) withToolchain(ctx context.Context, on Installation, f flavour, target recipe.Target, mounts ...sandbox.Mount) (ptrace.Program, error) {
	i := slices.IndexFunc(b.Toolchains, func(t recipe.Toolchain) bool { return t.Suffix == path.Ext(target.Harness) })
	if i < 0 {
		return ptrace.Program{}, fmt.Errorf("there is no toolchain for the harness %s", target.Harness)
	}
	toolchain := b.Toolchains[i]
	used := chroot.LoadScripts(toolchain.Scripts)
	parts := []string{"toolchain", used.Digest, forToolchains.Digest, driver.Digest, string(f), string(target.Digest()), on.Top().Key(), string(b.content())}
	for _, mount := range mounts {
		parts = append(parts, mount.Layer.Key())
	}
	layer, _, err := cached(ctx, b, digest.Key(parts...), func(layer sandbox.Layer) (digest.Digest, error) {
		sources, err := b.Sources(ctx, on, toolchain.Suffix)
		if err != nil {
			return "", err
		}
		var listing []byte
		for _, installed := range slices.Sorted(maps.Keys(sources)) {
			listing = fmt.Appendf(listing, "%s\t%s\n", installed, path.Join(SourceDir, sources[installed]))
		}
		files := map[string]sandbox.File{}
		for name, content := range target.Files {
			files[name] = sandbox.File{Data: content}
		}
		files["lilygate-sources"] = sandbox.File{Data: listing}
		spec := sandbox.Spec{Root: on.Layers, Keep: layer, Mounts: mounts, Files: used.With(forToolchains.With(driver.With(files)))}
		step := fmt.Sprintf("compiling the %s harness %s against %s", f, target.Harness, b.Package)
		return b.Workshop.Run(ctx, step, spec, chroot.Script("lilygate-build.sh", string(f), target.Harness))
	})
	program := on.Program()
	program.Root, program.Binaries = append(program.Root, layer), append(program.Binaries, harnessPath, harnessPath+".so")
	program.Command.Env = append(program.Command.Env, toolchain.Env...)
	program.Command.AddressSpace, program.Startup = max(addressSpace, toolchain.AddressSpace), startupTime
	return program, err
}

// Sources maps each installed file with one of some suffixes to the file of the source tree that it is a copy of.
func (b Builder) Sources(ctx context.Context, on Installation, suffixes ...string) (map[string]string, error) {
	tree, err := b.Tree(ctx)
	if err != nil {
		return nil, err
	}
	return sourceFinder.Call(ctx, b.Workshop.Sandbox, sandbox.Spec{
		Root: b.Base.Layers, Mounts: []sandbox.Mount{{Layer: tree, At: "/source"}, {Layer: on.Files, At: "/shipped"}},
		Limits: sandbox.Limits{Time: 5 * time.Minute},
	}, suffixes)
}

var sourceFinder = sandbox.Jailed("sources", func(suffixes []string) (map[string]string, error) {
	return findSources("/shipped", "/source/tree", suffixes), nil
})

func findSources(shipped, tree string, suffixes []string) map[string]string {
	namesakes, sources := map[string][]string{}, map[string]string{}
	for _, name := range regularFiles(tree, suffixes) {
		if key := path.Base(name) + contentOf(tree+name); !strings.HasPrefix(name, "/.pc/") && len(namesakes[key]) < maxNamesakes {
			namesakes[key] = append(namesakes[key], name)
		}
	}
	for _, name := range regularFiles(shipped, suffixes) {
		if same := namesakes[path.Base(name)+contentOf(shipped+name)]; same != nil {
			sources[name] = slices.MaxFunc(same, func(a, b string) int { return commonEnd(a, name) - commonEnd(b, name) })[1:]
		}
	}
	return sources
}

func regularFiles(root string, suffixes []string) (names []string) {
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !slices.Contains(suffixes, path.Ext(name)) || strings.ContainsAny(name, "\t\n\"\\") {
			return nil //nolint:nilerr // What is left out is not fuzzed, and the ledger does not say that it ran.
		}
		if info, err := entry.Info(); err == nil && info.Size() <= maxSource {
			names = append(names, name[len(root):])
		}
		return nil
	})
	return names
}

// contentOf leaves out a "#!" line, which Debian's tools rewrite.
func contentOf(name string) string {
	content, _ := os.ReadFile(name)
	if bytes.HasPrefix(content, []byte("#!/")) || bytes.HasPrefix(content, []byte("#! /")) {
		_, content, _ = bytes.Cut(content, []byte("\n"))
	}
	return string(digest.Of(content))
}

func commonEnd(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}
