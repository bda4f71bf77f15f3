package report

import "fmt"

// Repository is how NEW's upstream tarballs differ from their tag.
type Repository struct {
	URL    string `json:"url"`
	Tag    string `json:"tag"`
	Commit string `json:"commit"`
	Strays
}

// Strays is the files of a tarball that its tag does not hold. The lists hold the first of what the counts count.
type Strays struct {
	Count int     `json:"count"`
	Files []Stray `json:"files,omitempty"`
	// Generated names those, set apart, that the autotools make or install just so.
	GeneratedCount int      `json:"generated_count"`
	Generated      []string `json:"generated,omitempty"`
}

// Stray is a file that neither the tag nor the autotools account for.
type Stray struct {
	Path string `json:"path"`
	// How is NotInTag, UnlikeTag or UnlikeGenerated.
	How string `json:"how"`
	// Changed says that OLD did not have it with this content.
	Changed bool `json:"changed"`
}

// The ways to stray.
const (
	NotInTag        = "added"
	UnlikeTag       = "modified"
	UnlikeGenerated = "regenerated"
)

// Words says how it strays, for a person.
func (s Stray) Words() string {
	words := map[string]string{NotInTag: "is not in the tag", UnlikeTag: "differs from the tag", UnlikeGenerated: "differs from what the autotools make"}[s.How]
	if !s.Changed {
		words += ", as in the old version"
	}
	return words
}

// Summary says how far the tarball strays, for a person.
func (r Repository) Summary() string {
	return fmt.Sprintf("%s of the tarball that the tag %s does not account for, and %s that the autotools do",
		Counted(r.Count, "file"), Printable(r.Tag), Count(r.GeneratedCount))
}
