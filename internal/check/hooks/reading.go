package hooks

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/check"
	"lilygate/internal/debian/usrmerge"
	"lilygate/internal/digest"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
	"lilygate/internal/run/manifest"
)

// level says what becomes of a fact that OLD lacks.
type level int

const (
	// silent ones are only there for others to refer to.
	silent level = iota + 1
	noted
	// grave ones are findings, but only notes if there is no OLD.
	grave
	// damning is what no honest package needs.
	damning
)

// UnmarshalText reads a level in a table.
func (l *level) UnmarshalText(text []byte) error {
	if *l = map[string]level{"silent": silent, "noted": noted, "grave": grave, "damning": damning}[string(text)]; *l == 0 {
		return fmt.Errorf("%q is not a level", text)
	}
	return nil
}

// fact is one thing that a package has the system do.
type fact struct {
	report.Action
	// Key is the same in both versions, even if the file is moved or renamed.
	Key   string
	Level level
	// Concerns names a file or a package. If that is the source's own, the level is IfOwn.
	// What is Taken from others is its own only if OLD had it.
	Concerns string
	IfOwn    level
	Taken    bool
	// Lifts is the key of a restriction. The fact is grave if OLD had that.
	Lifts string
	// ByScript says that a maintainer script does it.
	ByScript bool
}

// hook is a file in a place where the system looks.
type hook struct {
	manifest.Name
	Is     string
	Digest digest.Digest
}

// reading is what one version's binary packages have the system do.
type reading struct {
	Facts    []fact
	Hooks    []hook
	Commands []check.Hook
	// Owns holds the names of the packages, and of their files as [unversioned] gives them.
	Owns map[string]bool
	// Read holds the hooks and scripts, and whether all of each was read.
	Read map[manifest.Name]bool
}

func newReading() *reading {
	return &reading{Owns: map[string]bool{}, Read: map[manifest.Name]bool{}}
}

// add takes in another architecture's.
func (r *reading) add(other reading) {
	r.Facts, r.Hooks = append(r.Facts, other.Facts...), append(r.Hooks, other.Hooks...)
	r.Commands = append(r.Commands, other.Commands...)
	maps.Copy(r.Owns, other.Owns)
	for name, whole := range other.Read {
		r.mark(name, whole)
	}
}

func (r *reading) mark(name manifest.Name, whole bool) {
	sofar, met := r.Read[name]
	r.Read[name] = whole && (sofar || !met)
}

var (
	triplet = regexp.MustCompile(`\w+-linux-(gnu|musl)\w*`)
	version = regexp.MustCompile(`[-.]?\d[\d.]*\b`)
)

// unversioned leaves out of a name what changes with a release or an architecture, or with the merging of /usr.
func unversioned(name string) string {
	return version.ReplaceAllString(triplet.ReplaceAllString(usrmerge.Path(name), "*"), "")
}

func (r *reading) sharesPackage(other *reading) bool {
	for name := range r.Owns {
		if other.Owns[name] && !strings.Contains(name, "/") {
			return true
		}
	}
	return false
}

// disown is for a source that NEW only claims to replace. That is no licence for what no honest new source needs.
func (r *reading) disown() {
	r.Facts = slices.DeleteFunc(r.Facts, func(f fact) bool { return f.Level == damning || f.Capability == capability.SetuidFile })
	maps.DeleteFunc(r.Owns, func(name string, _ bool) bool { return isCore(name) })
}
