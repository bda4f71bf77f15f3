package plan

import (
	"context"
	"slices"
	"strings"

	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/libdeps"
	"lilygate/internal/service/vet"
	"lilygate/internal/service/watch"
)

// Depth says how deeply a release can be examined.
type Depth string

const (
	// ByRecipe is built, and fuzzed with a recipe's targets.
	ByRecipe Depth = "recipe"
	// Full is built and run, with such targets as lilygate finds.
	Full Depth = "full"
	// Unread is built, installed and loaded, and its language has no reader.
	Unread Depth = "unread"
	// Screen is only screened.
	Screen Depth = "screen"
	// None is not examined.
	None Depth = "none"
)

// Depths lists them, the deepest first.
func Depths() []Depth {
	return []Depth{ByRecipe, Full, Unread, Screen, None}
}

// Reach is a release's depth, and what keeps it from more.
type Reach struct {
	Depth Depth  `json:"depth"`
	Limit string `json:"limit,omitempty"`
}

// unreadLanguages maps a build dependency to the language that it stands for.
var unreadLanguages = map[string]string{
	"default-jdk": "Java", "default-jdk-headless": "Java", "maven-debian-helper": "Java", "gradle-debian-helper": "Java",
	"javahelper": "Java", "ghc": "Haskell", "haskell-devscripts": "Haskell", "dh-r": "R", "dh-ocaml": "OCaml",
	"dh-octave": "Octave", "dh-sequence-octave": "Octave", "dh-elpa": "Emacs Lisp", "dh-lua": "Lua",
	"dh-rebar": "Erlang", "dh-coq": "Rocq", "cli-common-dev": "C#",
}

// survey goes by the indexes alone, and so by each uploader's word.
func (f *forecast) survey(ctx context.Context, r *watch.Round, via watch.Route, pairing watch.Pairing, here string) error {
	uploads, err := pairing.Uploads()
	if err != nil {
		return err
	}
	unknown, err := r.Unknown(ctx, via)
	if err != nil {
		return err
	}
	f.unknown = append(f.unknown, unknown...)
	incoming, err := r.Snapshot(ctx, via.Incoming)
	if err != nil {
		return err
	}
	limits := map[string]Reach{}
	for _, u := range uploads {
		limits[u.New.Package.Name] = Reach{}
	}
	isWanted := func(name string) bool {
		_, listed := limits[name]
		return listed
	}
	err = f.reader.Archive.EachSource(ctx, incoming, isWanted, func(s deb822.Stanza) { limits[s.Get("Package")] = limitOf(s, here) })
	for _, u := range uploads {
		key := via.Name() + string(u.New.Package.Digest())
		if _, known := f.surveyed[key]; !known {
			p := Package{Reach: f.reachOf(via, u, limits[u.New.Package.Name])}
			if u.Old != nil {
				p.OldVersion = u.Old.Package.Version
			}
			f.surveyed[key] = p
		}
	}
	return err
}

func (f *forecast) reachOf(via watch.Route, u watch.Upload, limit Reach) Reach {
	switch {
	case u.New.Package.Unreadable != "":
		return Reach{None, "its entry in the index is malformed"}
	case via.Exempts(u.Pair):
		return Reach{None, "its watch does not vet new revisions"}
	case u.Rebuild:
		return Reach{Screen, "only its binary packages are new"}
	case via.ScreenOnly && (u.Unbuilt || u.Binaries != ""):
		return Reach{Screen, "its watch stops at the screen"}
	case limit.Depth == Screen:
		return limit
	case vet.RecipeFor(f.Book, u.Pair) != nil:
		return Reach{Depth: ByRecipe}
	case limit.Depth != "":
		return limit
	case u.Old == nil:
		return Reach{Full, "it has no earlier version to compare with"}
	default:
		return Reach{Depth: Full}
	}
}

func limitOf(s deb822.Stanza, here string) Reach {
	if !slices.ContainsFunc(strings.Fields(s.Get("Architecture")), func(wildcard string) bool { return buildsOn(wildcard, here) }) {
		return Reach{Screen, "it is not built for " + here}
	}
	for _, name := range libdeps.Names(s.Get("Build-Depends") + "," + s.Get("Build-Depends-Indep")) {
		if language := unreadLanguages[name]; language != "" {
			return Reach{Unread, language + " is not read"}
		}
	}
	return Reach{}
}

func buildsOn(wildcard, here string) bool {
	return slices.Contains([]string{"all", "any", "linux-any", "any-" + here, "linux-" + here, here}, wildcard)
}
