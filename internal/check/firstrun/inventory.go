package firstrun

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"debug/elf"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/debian/usrmerge"
	"lilygate/internal/digest"
	"lilygate/internal/lang"
	"lilygate/internal/run/manifest"
	"lilygate/internal/run/sandbox"
)

const debsDir = "/debs"

// inventory is what a version's binary packages ship, and what of that can be run.
type inventory struct {
	Files  manifest.Manifest
	Probes []probe
}

func withDebs(s *check.Side) sandbox.Spec {
	return sandbox.Spec{
		Root: s.Builder.Base.Layers, Mounts: []sandbox.Mount{{Layer: s.Packaged.Layer, At: debsDir}}, Limits: sandbox.Limits{Time: time.Hour},
	}
}

func takeInventory(ctx context.Context, s *check.Side) (inventory, error) {
	found, err := lister.Call(ctx, s.Builder.Workshop.Sandbox, withDebs(s), debsDir)
	if err != nil {
		err = fmt.Errorf("list the programs and modules of %s: %w", s.Release.Package, err)
	}
	return found, err
}

var lister = sandbox.Jailed("inventory", func(dir string) (found inventory, err error) {
	forms := map[digest.Digest]form{}
	found.Files, err = manifest.Walk(dir, func(e manifest.Entry, data []byte) { forms[e.Digest] = formOf(data) })
	found.Probes = probesOf(found.Files, forms)
	return found, err
})

// form is what a file's content says of how to run it.
type form struct {
	// program is set for a script with a "#!" line, and for machine code that the kernel can start.
	program, library bool
	language         lang.Language
	sum              digest.Digest
}

func formOf(data []byte) form {
	if data == nil {
		return form{program: true, library: true} // It is too large to look into, so both are tried.
	}
	f := form{sum: digest.Of(data)}
	if lang.Interpreter(data) != "" {
		f.program, f.language = true, lang.Identify("", true, data)
	} else if bytes.HasPrefix(data, []byte(elf.ELFMAG)) {
		f.program, f.library = kindOfELF(data)
	}
	return f
}

// kindOfELF says that a malformed file is both, since the kernel and the loader read less of one than debug/elf does.
func kindOfELF(data []byte) (program, library bool) {
	program, library = true, true
	defer func() { _ = recover() }()
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return true, true
	}
	flags, _ := file.DynValue(elf.DT_FLAGS_1)
	isPIE := slices.ContainsFunc(flags, func(f uint64) bool { return elf.DynFlag1(f)&elf.DF_1_PIE != 0 })
	hasLoader := slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	return file.Type == elf.ET_EXEC || isPIE || hasLoader, file.Type == elf.ET_DYN && !isPIE
}

func probesOf(files manifest.Manifest, forms map[digest.Digest]form) (probes []probe) {
	links, regular := map[string]string{}, map[string]manifest.Entry{}
	for _, e := range files {
		switch e.Type {
		case tar.TypeSymlink:
			links[usrmerge.Path(e.Path)] = e.Link
		case tar.TypeReg:
			regular[usrmerge.Path(e.Path)] = e
		}
	}
	readLink := func(name string) (string, bool) {
		target, found := links[usrmerge.Path(name)]
		return target, found
	}
	for _, e := range files {
		switch {
		case e.IsControl():
		case e.Type == tar.TypeReg:
			probes = append(probes, waysToRun(e, forms[e.Digest])...)
		case e.Type == tar.TypeSymlink && isCommand(e.Path):
			// A program may go by the name under which it is started.
			steps := manifest.Resolve(e.Path, readLink)
			if target, own := regular[usrmerge.Path(steps[len(steps)-1])]; own {
				probes = append(probes, start(target, forms[target.Digest], e.Path))
			}
		}
	}
	// What an interpreter runs as it starts goes first, so that no module is blamed for it.
	rank := func(p probe) string { return fmt.Sprint(p.Occasion, p.Language, !strings.HasSuffix(p.Path, ".pth")) }
	slices.SortStableFunc(probes, func(a, b probe) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(strings.Count(a.Path, "/"), strings.Count(b.Path, "/")))
	})
	return probes
}

func isCommand(name string) bool {
	return slices.Contains([]string{"/usr/bin", "/usr/sbin", "/usr/games"}, path.Dir(usrmerge.Path(name)))
}

func start(e manifest.Entry, f form, command string) probe {
	return probe{Occasion: onStart, Package: e.Package, Path: e.Path, Language: f.language, Args: []string{command}, Sum: f.sum}
}

func waysToRun(e manifest.Entry, f form) (probes []probe) {
	if e.Detached || rules.Unrun.MatchString(e.Path) {
		return nil
	}
	l, isModule := claimant(usrmerge.Path(e.Path))
	inLibrary := isModule && l.Library != nil && l.Library.MatchString(usrmerge.Path(e.Path))
	switch isScript := f.program && !f.library; {
	case isModule && (inLibrary || !isScript) && (f.library || l.Language != lang.Machine):
		probes = append(probes, probe{Package: e.Package, Path: e.Path, Language: l.Language, Sum: f.sum})
	case f.library:
		probes = append(probes, probe{Package: e.Package, Path: e.Path, Language: lang.Machine, Sum: f.sum})
	}
	if e.Mode&0o111 != 0 && (f.program && !inLibrary || isCommand(e.Path)) {
		probes = append(probes, start(e, f, e.Path))
	}
	return probes
}

// owners gives the package of each file, by where it is on the system.
func (v inventory) owners() map[string]string {
	owners := map[string]string{}
	for _, e := range v.Files {
		if !e.IsControl() && e.Type != tar.TypeDir {
			owners[usrmerge.Path(e.Path)] = e.Package
		}
	}
	return owners
}

// changedSince returns the files that are added or modified, by where they are on the system.
func (v inventory) changedSince(older inventory) map[string]bool {
	changed := map[string]bool{}
	for _, d := range manifest.Compare(older.Files, v.Files) {
		if d.How != manifest.Removed && !d.IsControl() {
			changed[usrmerge.Path(d.Path)] = true
		}
	}
	return changed
}

// maxUnchanged is how many files that have not changed are run, on each occasion, for the changed ones that they may use.
const maxUnchanged = 40

// choose returns every changed probe and then some of the others, or nothing if only documentation has changed.
// An unchanged module may load a changed file of any kind.
func choose(probes []probe, changed map[string]bool) []probe {
	var first, others []probe
	taken := map[occasion]int{}
	for _, p := range probes {
		if changed[usrmerge.Path(p.Path)] || p.Occasion == onStart && changed[usrmerge.Path(p.Args[0])] {
			first = append(first, p)
		} else if taken[p.Occasion]++; taken[p.Occasion] <= maxUnchanged {
			others = append(others, p)
		}
	}
	if first == nil && !anyLoadable(changed) {
		return nil
	}
	return append(first, others...)
}

var forPeople = regexp.MustCompile(`^/usr/share/(doc|doc-base|man|info|locale|lintian/overrides)/`)

func anyLoadable(files map[string]bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(files)), func(name string) bool { return !forPeople.MatchString(name) })
}
