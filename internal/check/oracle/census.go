package oracle

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// rareShare is the part of all inputs that a rare capability may have, where there are enough to tell.
const rareShare = 5

// Census counts the dangerous capabilities of one version's inputs, where there is no other to ask.
type Census struct {
	inputs int
	uses   map[string]*Rarity
	// plain holds those of the seeds, which someone has vouched for.
	plain Profile
}

// Rarity is the smallest input that has some capabilities, and the number that have the first.
type Rarity struct {
	Capabilities Profile
	Input        []byte
	Count        int
}

// Add counts a run.
func (c *Census) Add(run Run, vouched bool) {
	if c.inputs++; c.uses == nil {
		c.uses = map[string]*Rarity{}
	}
	if vouched {
		c.plain = c.plain.Join(run.Capabilities)
	}
	for _, capability := range run.Capabilities {
		if !IsGrave(capability) {
			continue
		}
		use := cmp.Or(c.uses[capability], &Rarity{Input: run.Input})
		if c.uses[capability], use.Count = use, use.Count+1; len(run.Input) < len(use.Input) {
			use.Input = run.Input
		}
	}
}

// Rare returns those that no seed has and few inputs do, each input once and the rarest first.
func (c *Census) Rare() (rare []Rarity) {
	const few = 10
	for _, capability := range slices.Sorted(maps.Keys(c.uses)) {
		use := *c.uses[capability]
		if c.plain.Has(capability) || use.Count > max(few, c.inputs/rareShare) {
			continue
		}
		i := slices.IndexFunc(rare, func(r Rarity) bool { return string(r.Input) == string(use.Input) })
		if i < 0 {
			i, rare = len(rare), append(rare, use)
		}
		rare[i].Capabilities = append(rare[i].Capabilities, capability)
	}
	slices.SortStableFunc(rare, func(a, b Rarity) int { return a.Count - b.Count })
	return rare
}

// WithForks adds the call that has the package's line in its backtrace, where a program is started.
func (p Profile) WithForks() Profile {
	if slices.ContainsFunc(p, func(c string) bool { return strings.HasPrefix(c, "execve") }) {
		return p.Join(Profile{"clone"})
	}
	return p
}
