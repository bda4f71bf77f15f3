package report

import (
	"maps"
	"slices"
)

// Drift is a package that the two environments do not have in the same version.
// The version is empty on a side that lacks it.
type Drift struct {
	Name, Old, New string
}

// Drifts lists them by name.
func (r *Report) Drifts() (drifts []Drift) {
	if r.Old == nil || len(r.Old.Environment) == 0 || len(r.New.Environment) == 0 {
		return nil
	}
	versions := map[string]Drift{}
	for _, d := range r.Old.Environment {
		versions[d.Name] = Drift{Name: d.Name, Old: d.Version}
	}
	for _, d := range r.New.Environment {
		versions[d.Name] = Drift{Name: d.Name, Old: versions[d.Name].Old, New: d.Version}
	}
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		if d := versions[name]; d.Old != d.New {
			drifts = append(drifts, d)
		}
	}
	return drifts
}
