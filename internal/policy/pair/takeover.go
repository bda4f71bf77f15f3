package pair

import (
	"maps"
	"slices"
)

// Claims says which binary packages a source builds, and which others' files it replaces.
type Claims struct {
	Builds, Replaces []string
}

// Predecessor returns the shipped source of which a new one takes over most, or "".
// Building a package counts for more than replacing files of any number. owners maps binary packages to their shipped sources.
func Predecessor(c Claims, owners map[string]string) string {
	for _, claimed := range [][]string{c.Builds, c.Replaces} {
		counts := map[string]int{}
		for _, binary := range claimed {
			if owner, shipped := owners[binary]; shipped {
				counts[owner]++
			}
		}
		if len(counts) > 0 {
			return slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return counts[a] - counts[b] })
		}
	}
	return ""
}
