package gate

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"slices"

	"lilygate/internal/source"
)

// header is all that a public file says besides its entries. It has no date, so
// that a file changes only when an entry does.
const header = "# Written by lilygate, which replaces this file whole. Do not edit.\n"

// BritneyHints returns a hint file that blocks each held source. It never
// unblocks one, which would override a freeze.
func BritneyHints(rulings []Ruling) []byte {
	text := bytes.NewBufferString(header)
	for name, own := range bySource(rulings) {
		if AnyHeld(own) {
			fmt.Fprintf(text, "block %s\n", name)
		}
	}
	return text.Bytes()
}

// RepreproFilter returns a FilterSrcList. Since it names the version that may
// pass, it serves with the default action hold as well as with install.
func RepreproFilter(rulings []Ruling) []byte {
	text := bytes.NewBufferString(header)
	for name, own := range bySource(rulings) {
		if AnyHeld(own) {
			fmt.Fprintf(text, "%s hold\n", name)
			continue
		}
		// reprepro takes one entry for a source.
		highest := slices.MaxFunc(own, func(a, b Ruling) int { return source.Compare(a.Version, b.Version) })
		fmt.Fprintf(text, "%s = %s\n", name, highest.Version)
	}
	return text.Bytes()
}

// AnyHeld reports whether one of the rulings holds its release.
func AnyHeld(rulings []Ruling) bool {
	return slices.ContainsFunc(rulings, func(r Ruling) bool { return r.Held })
}

func bySource(rulings []Ruling) iter.Seq2[string, []Ruling] {
	groups := map[string][]Ruling{}
	for _, r := range rulings {
		groups[r.Source] = append(groups[r.Source], r)
	}
	return func(yield func(string, []Ruling) bool) {
		for _, name := range slices.Sorted(maps.Keys(groups)) {
			if !yield(name, groups[name]) {
				return
			}
		}
	}
}
