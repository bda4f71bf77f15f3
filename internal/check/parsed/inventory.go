package parsed

import (
	"lilygate/internal/lang/reach"
	"lilygate/internal/model/report"
)

// holders lists what a version's files can do by their own calls. Tests and examples are left out.
func (v *version) holders() (all []report.Holder) {
	seen := map[report.Holder]bool{}
	for _, a := range v.Acts {
		holder := report.Holder{Capability: a.Capability, Path: a.File}
		if !seen[holder] && len(a.Path) == 1 && a.Via != reach.LetsIn && !v.isAside(a.File) {
			seen[holder], all = true, append(all, holder)
		}
	}
	return all
}

// waivableFunction returns the function whose waiver may answer an act. None does for one whose argument is obfuscated.
func waivableFunction(a reach.Act) string {
	if a.Hidden {
		return ""
	}
	return a.Path[0]
}
