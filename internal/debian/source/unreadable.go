package source

import (
	"slices"

	"lilygate/internal/digest"
)

// unknownVersion stands for the version of an entry that gives no single valid one.
const unknownVersion = "unknown"

// Unreadable describes an upload whose entry in an index cannot be used, so that it can be held like any other.
// versions are those that the entry gives. It reports false for a name that cannot be written in a gate's file.
func Unreadable(name string, versions []string, entry digest.Digest, cause error) (Package, bool) {
	pkg := Package{Name: name, Version: unknownVersion, Files: []File{{SHA256: entry}}, Unreadable: cause.Error()}
	if versions = slices.Compact(versions); len(versions) == 1 && CheckVersion(versions[0]) == nil {
		pkg.Version = versions[0]
	}
	return pkg, IsPlainName(name)
}

// IsPlainName reports whether a package's name is one word in any file, whether or not policy allows it.
func IsPlainName(name string) bool {
	return isWord(name, "+-._")
}

// HasVersion is false of an unreadable upload that may be of any version.
func (p Package) HasVersion() bool {
	return p.Version != unknownVersion
}

// Precedes reports whether p is known to have a lower version than other.
func (p Package) Precedes(other Package) bool {
	return p.HasVersion() && other.HasVersion() && Compare(p.Version, other.Version) < 0
}
