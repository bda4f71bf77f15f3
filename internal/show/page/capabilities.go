package page

import (
	"slices"

	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
)

// Capability is a row of the table of capabilities.
type Capability struct {
	report.CapabilityRow
	// Findings holds the numbers of those that are about it. Unread says that only they show it.
	Findings []int
	Unread   bool
}

// Table lists what each version can do. What a finding is about comes first, even if reading did not show it.
func (r Report) Table() (rows []Capability) {
	if len(r.Capabilities) == 0 {
		return nil
	}
	for _, row := range r.Capabilities {
		rows = append(rows, Capability{CapabilityRow: row})
	}
	for i, f := range r.Findings {
		for _, c := range capabilitiesOf(f) {
			at := slices.IndexFunc(rows, func(row Capability) bool { return row.Capability == c })
			if at < 0 {
				at, rows = len(rows), append(rows, Capability{CapabilityRow: report.CapabilityRow{Capability: c}, Unread: true})
			}
			rows[at].Findings = append(rows[at].Findings, i+1)
		}
	}
	slices.SortStableFunc(rows, func(a, b Capability) int { return min(len(b.Findings), 1) - min(len(a.Findings), 1) })
	return rows
}

func capabilitiesOf(f report.Finding) []capability.Capability {
	return slices.DeleteFunc(capability.All(), func(c capability.Capability) bool {
		gives := func(syscall string) bool { return capability.OfSyscall(syscall).Capability == c }
		return !slices.Contains(f.Capabilities, string(c)) && (!c.IsGrave() || !slices.ContainsFunc(f.Syscalls, gives))
	})
}
