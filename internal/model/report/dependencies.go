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

// Provenance says how OLD's dependencies were chosen.
type Provenance struct {
	// From is FromBuildinfo, FromAcceptance or FromSuite.
	From string `json:"from"`
	// Substituted names the packages for which the suite's present version had to serve.
	Substituted []string `json:"substituted,omitempty"`
	// Why says what kept a more exact way from working, if one was tried.
	Why string `json:"why,omitempty"`
}

// The ways, from the most exact down.
const (
	FromBuildinfo  = "buildinfo"
	FromAcceptance = "acceptance"
	FromSuite      = "suite"
)

// Sentence says it for a person.
func (p Provenance) Sentence() string {
	text := "The old version had " + map[string]string{
		FromBuildinfo:  "the dependencies that its .buildinfo lists",
		FromAcceptance: "the dependencies that it had when it was vetted",
		FromSuite:      "its suite's present dependencies, which may not be those that it shipped with",
	}[p.From]
	if len(p.Substituted) > 0 {
		text += ", but the suite's present " + Named(p.Substituted)
	}
	if p.Why != "" {
		text += ": " + p.Why
	}
	return text + "."
}

// IsNews is false where nothing but the suite was ever at hand, as for a comparison of two files.
func (p Provenance) IsNews() bool {
	return p.From != FromSuite || p.Why != ""
}
