package report

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/model/capability"
)

// maxHoldersNamed is how many files a row of the table names as having gained a capability, or lost it.
const maxHoldersNamed = 3

// Holder is a file whose own code has a capability.
type Holder struct {
	Capability capability.Capability
	Path       string
}

// CapabilityRow says which files of each version have a capability, by reading them.
type CapabilityRow struct {
	Capability capability.Capability `json:"capability"`
	// Old and New count the files that have it.
	Old int `json:"old"`
	New int `json:"new"`
	// Gained counts those of NEW whose counterpart in OLD lacks it, and Lost the reverse. The lists name the first.
	Gained   int      `json:"gained,omitempty"`
	Lost     int      `json:"lost,omitempty"`
	GainedBy []string `json:"gained_by,omitempty"`
	LostBy   []string `json:"lost_by,omitempty"`
}

// Trend says in a word or two what the release does to the capability.
func (c CapabilityRow) Trend() string {
	switch {
	case c.Old == 0:
		return "gained"
	case c.New == 0:
		return "lost"
	case c.Gained > 0:
		return "in more files"
	default:
		return "kept"
	}
}

// incidental matches what differs between the paths of one file on two architectures, or in two releases.
var incidental = regexp.MustCompile(`^/usr\b|\w+-linux-(gnu|musl)\w*|[-_.]?\d+`)

// Tabulate compares two versions' files. What is gained comes first, and then the most alarming.
func Tabulate(older, newer []Holder) (rows []CapabilityRow) {
	before, after := holdersOf(older), holdersOf(newer)
	for _, c := range capability.All() {
		row := CapabilityRow{Capability: c, Old: len(before[c]), New: len(after[c])}
		row.Gained, row.GainedBy = onlyIn(after[c], before[c])
		row.Lost, row.LostBy = onlyIn(before[c], after[c])
		if row.Old+row.New > 0 {
			rows = append(rows, row)
		}
	}
	order := []string{"gained", "in more files", "lost", "kept"}
	slices.SortStableFunc(rows, func(a, b CapabilityRow) int { return slices.Index(order, a.Trend()) - slices.Index(order, b.Trend()) })
	return rows
}

// holdersOf returns, for each capability, a path for each of its files.
func holdersOf(all []Holder) map[capability.Capability]map[string]string {
	holders := map[capability.Capability]map[string]string{}
	for _, h := range slices.Compact(slices.Clone(all)) {
		if holders[h.Capability] == nil {
			holders[h.Capability] = map[string]string{}
		}
		file := incidental.ReplaceAllString(h.Path, "")
		if known, found := holders[h.Capability][file]; !found || h.Path < known {
			holders[h.Capability][file] = h.Path
		}
	}
	return holders
}

func onlyIn(these, others map[string]string) (count int, first []string) {
	for _, file := range slices.Sorted(maps.Keys(these)) {
		if _, shared := others[file]; shared {
			continue
		}
		if count++; len(first) < maxHoldersNamed {
			first = append(first, these[file])
		}
	}
	return count, first
}

// CapabilityNews says in a sentence what NEW gains and loses. It is empty if no code was read.
func (r *Report) CapabilityNews() string {
	if len(r.Capabilities) == 0 {
		return ""
	}
	names := map[string][]string{}
	for _, row := range r.Capabilities {
		names[row.Trend()] = append(names[row.Trend()], string(row.Capability))
	}
	if r.Old == nil {
		return "Capabilities: " + strings.Join(names["gained"], ", ") + "."
	}
	var parts []string
	for _, trend := range [][2]string{{"gained", "gains %"}, {"in more files", "has % in files that lacked it"}, {"lost", "loses %"}} {
		if some := names[trend[0]]; len(some) > 0 {
			parts = append(parts, strings.Replace(trend[1], "%", strings.Join(some, ", "), 1))
		}
	}
	if len(parts) == 0 {
		return "Capabilities: none gained or lost."
	}
	return "Capabilities: " + strings.Join(parts, "; ") + "."
}
