package capability

import (
	"maps"
	"slices"
)

// IsPowerfulGroup reports whether a group's members can become root.
func IsPowerfulGroup(name string) bool {
	_, listed := known.Groups[name]
	return listed
}

// IsPowerfulGroupID does the same for the groups that have one id on every system.
func IsPowerfulGroupID(id int) bool {
	return id >= 0 && slices.Contains(slices.Collect(maps.Values(known.Groups)), id)
}
