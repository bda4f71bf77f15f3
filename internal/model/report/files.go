package report

import (
	"slices"

	"lilygate/internal/digest"
)

// Files names what the report has in the blob store: its ledger, its diffs and its logs.
func (r *Report) Files() []digest.Digest {
	files := []digest.Digest{r.Annotated}
	if r.Change != nil {
		files = append(files, r.Change.NeverRanDiff)
	}
	if r.Ledger != nil {
		files = append(files, r.Ledger.SHA256)
	}
	for _, log := range r.Logs {
		files = append(files, log.SHA256)
	}
	for _, failure := range r.Failures {
		files = append(files, failure.Log)
	}
	return slices.DeleteFunc(files, func(name digest.Digest) bool { return name == "" })
}

// Input returns the input of a finding or a note by its digest.
func (r *Report) Input(name digest.Digest) ([]byte, bool) {
	if i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.InputSHA256 == name }); i >= 0 && name != "" {
		return r.Findings[i].Input, true
	}
	if i := slices.IndexFunc(r.Notes, func(n Note) bool { return n.InputSHA256 == name }); i >= 0 && name != "" {
		return r.Notes[i].Input, true
	}
	return nil, false
}
