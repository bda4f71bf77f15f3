package gate

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"
)

// State is all that one of the gate's files speaks for.
type State struct {
	Rulings []Ruling
	// Shipped holds the trusted, shipped version of each source that is watched.
	Shipped map[string]string
	// Polled is when the oldest of its watches' last good polls began. It is zero if one has had none.
	Polled time.Time
}

// BritneyHints returns a hint file that blocks each held source. Anyone's unblock cancels a block, and in a
// freeze each migration has one, but block-udeb outlasts it. It never unblocks, which would override a freeze.
func (s State) BritneyHints() []byte {
	entries := map[string]string{}
	for _, r := range s.Rulings {
		if r.blocks() {
			entries[r.Source] = fmt.Sprintf("block %s\nblock-udeb %[1]s", r.Source)
		}
	}
	return s.file(entries)
}

// RepreproFilter returns a FilterSrcList. Since it names the version that may pass, it serves with the default
// action hold as well as with install. Naming a shipped version lets in its binNMUs and late architectures.
func (s State) RepreproFilter() []byte {
	entries := map[string]string{}
	for name, version := range s.Shipped {
		entries[name] = name + " = " + version
	}
	for _, r := range s.Rulings {
		if r.blocks() {
			entries[r.Source] = r.Source + " hold"
		} else if !r.Held {
			entries[r.Source] = r.Source + " = " + r.Version
		}
	}
	return s.file(entries)
}

// RepreproBinaries returns a FilterList. A rule that has one takes no notice of FilterSrcList for .debs.
func (s State) RepreproBinaries() []byte {
	entries := map[string]string{}
	for _, r := range s.Rulings {
		for _, name := range r.Binaries {
			if r.blocks() {
				entries[name] = name + " hold"
			}
		}
	}
	return s.file(entries)
}

// blocks is true of all the rulings of a source in one file, or of none.
func (r Ruling) blocks() bool {
	return r.Held && r.Ground != Next
}

// file is public, and so gives no reason for an entry.
func (s State) file(entries map[string]string) []byte {
	polled := "never"
	if !s.Polled.IsZero() {
		polled = s.Polled.UTC().Format(time.RFC3339)
	}
	text := new(bytes.Buffer)
	fmt.Fprintf(text, "# Written by lilygate, which replaces this file whole. Do not edit. Last good poll: %s\n", polled)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		fmt.Fprintln(text, entries[name])
	}
	return text.Bytes()
}

// AnyHeld reports whether one of the rulings holds its release.
func AnyHeld(rulings []Ruling) bool {
	return slices.ContainsFunc(rulings, func(r Ruling) bool { return r.Held })
}
