package install

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"pault.ag/go/debian/dependency"

	"lilygate/internal/check"
	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/run/sandbox"
)

const (
	newDir, oldDir = "/debs", "/older"
	// maxControlFile is some twenty times the largest maintainer script in Debian.
	maxControlFile = 16 << 20
	// maxPackages is twice the packages of the largest source.
	maxPackages = 4096
	readTimeout = 10 * time.Minute
)

var scriptNames = []string{"preinst", "postinst", "prerm", "postrm", "config"}

// binary is what a .deb's control files say.
type binary struct {
	Name, Version string
	// File is its name in its layer.
	File string
	// Depends includes PreDepends, and Conflicts what it breaks.
	Depends, PreDepends, Conflicts, Provides, Replaces []relation
	Scripts                                            map[string]script
	// Triggers is a digest of those in which it is interested.
	Triggers digest.Digest
}

type script struct {
	Digest digest.Digest
	// Code is a digest that leaves out the comments of a Plain one.
	Code digest.Digest
	// Plain says that it is all boilerplate, which runs nothing of the package's or of its dependencies'.
	Plain bool
	// InShell says that it can be read too.
	InShell bool
}

// relation is a list of alternatives.
type relation []alternative

type alternative struct {
	Name, Operator, Version string
}

func (r relation) String() string {
	words := make([]string, len(r))
	for i, a := range r {
		if words[i] = a.Name; a.Operator != "" {
			words[i] += fmt.Sprintf(" (%s %s)", a.Operator, a.Version)
		}
	}
	return strings.Join(words, " | ")
}

// readBinaries returns a side's packages in order of name.
func readBinaries(ctx context.Context, s *check.Side) ([]binary, error) {
	spec := sandbox.Spec{
		Root: s.Builder.Base.Layers, Mounts: []sandbox.Mount{{Layer: s.Packaged.Layer, At: newDir}},
		Limits: sandbox.Limits{Time: readTimeout},
	}
	all, err := binariesReader.Call(ctx, s.Builder.Workshop.Sandbox, spec, newDir)
	if err != nil {
		return nil, fmt.Errorf("read the control files of %s: %w; look at its .debs with dpkg-deb", s.Release.Package, err)
	}
	return all, nil
}

var binariesReader = sandbox.Jailed("control-files", func(dir string) (all []binary, _ error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if !file.Type().IsRegular() || !strings.HasSuffix(file.Name(), ".deb") {
			continue
		}
		b, err := readBinary(path.Join(dir, file.Name()))
		switch {
		case err != nil:
			return nil, fmt.Errorf("%q: %w", file.Name(), err)
		case slices.ContainsFunc(all, func(other binary) bool { return other.Name == b.Name }):
			return nil, fmt.Errorf("two files hold the package %s", b.Name)
		case len(all) == maxPackages:
			return nil, fmt.Errorf("there are more than %d packages", maxPackages)
		}
		b.File = file.Name()
		all = append(all, b)
	}
	slices.SortFunc(all, func(a, b binary) int { return cmp.Compare(a.Name, b.Name) })
	return all, nil
})

func readBinary(deb string) (binary, error) {
	archive, err := exec.CommandContext(context.Background(), "/usr/bin/dpkg-deb", "--ctrl-tarfile", deb).Output()
	if err != nil {
		return binary{}, fmt.Errorf("dpkg-deb cannot read it: %w", err)
	}
	return parseBinary(bytes.NewReader(archive))
}

var interest = regexp.MustCompile(`(?m)^\s*interest.*`)

// parseBinary reads a control archive.
func parseBinary(r io.Reader) (b binary, _ error) {
	b.Scripts = map[string]script{}
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return b, source.CheckName(b.Name)
		} else if err != nil {
			return b, err
		}
		name := path.Clean("/" + header.Name)[1:]
		if name != "control" && name != "triggers" && !slices.Contains(scriptNames, name) {
			continue
		}
		// A link would have dpkg run another file than the one that is read.
		if header.Typeflag != tar.TypeReg || header.Size > maxControlFile {
			return b, fmt.Errorf("its %s is not a regular file of at most %d MiB", name, maxControlFile>>20)
		}
		text, err := io.ReadAll(archive)
		switch {
		case err != nil:
			return b, err
		case name == "control":
			if err := b.parseControl(text); err != nil {
				return b, err
			}
		case name == "triggers":
			b.Triggers = digest.Of(bytes.Join(interest.FindAll(text, -1), nil))
		default:
			b.Scripts[name] = readScript(text)
		}
	}
}

func (b *binary) parseControl(text []byte) error {
	stanza, failure := deb822.Parse(text)
	if failure != nil {
		return failure
	}
	read := func(fields ...string) (all []relation) {
		for _, field := range fields {
			relations, err := parseRelations(stanza.Get(field))
			if err != nil {
				failure = fmt.Errorf("its %s: %w", field, err)
			}
			all = append(all, relations...)
		}
		return all
	}
	b.Name, b.Version = stanza.Get("Package"), stanza.Get("Version")
	b.Depends, b.PreDepends, b.Conflicts = read("Pre-Depends", "Depends"), read("Pre-Depends"), read("Conflicts", "Breaks")
	b.Provides, b.Replaces = read("Provides"), read("Replaces")
	return cmp.Or(failure, source.CheckVersion(b.Version))
}

// parseRelations drops architecture qualifiers, since the system has only one.
func parseRelations(field string) (relations []relation, _ error) {
	parsed, err := dependency.Parse(strings.Join(strings.Fields(field), " "))
	if err != nil {
		return nil, err
	}
	for _, given := range parsed.Relations {
		var r relation
		for _, p := range given.Possibilities {
			a := alternative{Name: p.Name}
			if p.Version != nil {
				a.Operator, a.Version = p.Version.Operator, strings.TrimSpace(p.Version.Number)
			}
			r = append(r, a)
		}
		if r != nil {
			relations = append(relations, r)
		}
	}
	return relations, nil
}
