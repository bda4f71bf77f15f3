package archive

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"lilygate/internal/blob"
	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/source"
)

// release is what a Release file says.
type release struct {
	suite, codename string
	// date is zero if the file has none that can be read, which apt only warns of.
	date time.Time
	// validUntil is read only if it is checked.
	validUntil string
	declared   []string // components
	byHash     bool
	// separateAll means that only binary-all lists the packages for every architecture.
	separateAll bool
	// files are keyed by their path under the suite's folder.
	files map[string]listing
}

// listing is a file that a Release file lists.
type listing struct {
	source.File
	// byHash holds its other paths, the one that apt asks for first.
	byHash []string
	// fault says why it cannot be used. That matters only if it is needed.
	fault error
}

var errWeakSums = errors.New("it has no SHA256 or SHA512 sum, and weaker sums are not trusted")

func parseRelease(text []byte) (*release, error) {
	fields := releaseFields(string(text))
	if fields["sha256"] == "" && fields["sha512"] == "" {
		return nil, errWeakSums
	}
	architectures := strings.Fields(fields["architectures"])
	r := &release{
		suite:      fields["suite"],
		codename:   fields["codename"],
		validUntil: fields["valid-until"],
		declared:   strings.Fields(fields["components"]),
		byHash:     slices.Contains(aptYes, strings.ToLower(fields["acquire-by-hash"])),
		// As for apt. The security archive lists a binary-all index that apt
		// never asks for, and that mirrors therefore let go stale.
		separateAll: (len(architectures) == 0 || slices.Contains(architectures, "all")) &&
			!slices.Contains(strings.Fields(fields["no-support-for-architecture-all"]), "Packages"),
		files: map[string]listing{},
	}
	r.date, _ = parseDate(fields["date"])
	for _, hash := range blob.Hashes {
		r.addSums(hash, fields[strings.ToLower(string(hash))])
	}
	for line := range strings.Lines(fields["md5sum"] + "\n" + fields["sha1"]) {
		if name := listedName(line); name != "" && r.files[name].Name == "" {
			r.files[name] = listing{File: source.File{Name: name}, fault: errWeakSums}
		}
	}
	return r, nil
}

// releaseFields returns the first stanza, by names in lower case. Release files
// are often put together by a script, and so it is as lenient as apt, where
// deb822 is not: of a field that is given twice, the last counts.
func releaseFields(text string) map[string]string {
	fields := map[string]string{}
	text = strings.TrimLeft(text, "\ufeff\r\n")
	var name string
	var start, end int
	for line := range strings.Lines(text) {
		if strings.Trim(line, "\r\n") == "" {
			break
		}
		if line[0] != ' ' && line[0] != '\t' {
			before, _, _ := strings.Cut(line, ":")
			name, start = strings.ToLower(strings.TrimSpace(before)), end+min(len(before)+1, len(line))
		}
		end += len(line)
		if slices.Contains(usedFields, name) {
			fields[name] = text[start:end]
		}
	}
	for name, value := range fields {
		fields[name] = strings.TrimSpace(value)
	}
	return fields
}

var usedFields = []string{
	"suite", "codename", "date", "valid-until", "components", "architectures", "acquire-by-hash",
	"no-support-for-architecture-all", "md5sum", "sha1", "sha256", "sha512",
}

// addSums reads a list of one kind of sum. A file keeps the name that an earlier list gave it.
func (r *release) addSums(hash blob.Hash, list string) {
	seen := map[string]source.File{}
	for line := range strings.Lines(list) {
		name := listedName(line)
		if name == "" {
			continue
		}
		file, err := source.ParseChecksumBy(hash, strings.TrimSpace(line))
		file.Name = name
		earlier, twice := seen[name]
		entry, known := r.files[name]
		if !known {
			entry = listing{File: file, fault: err}
		}
		switch {
		case err != nil:
		case twice && earlier != file:
			entry.fault = errors.New("it has two different sums, which apt lets pass; it is refused on purpose")
		case !twice:
			other := path.Join(path.Dir(name), "by-hash", string(hash), strings.Fields(line)[0])
			entry.byHash = slices.Insert(entry.byHash, 0, other)
		}
		seen[name], r.files[name] = file, entry
	}
}

// listedName returns the name in a line of sums. It is only ever looked up, never followed, so it needs no check.
func listedName(line string) string {
	line = strings.TrimSpace(line)
	return strings.TrimPrefix(line[strings.LastIndexAny(line, " \t")+1:], "./")
}

// components returns those of the suite's components that the archive has. It
// goes by the files, since the security archive calls main "updates/main" in
// the Components field and nowhere else.
func (r *release) components(suite dists.Suite) ([]string, error) {
	if dists.IsFlat(suite.Name) {
		return []string{""}, nil
	}
	wanted := suite.Components
	if len(wanted) == 0 {
		wanted = []string{"main"}
	}
	var found []string
	var missing string
	for _, component := range wanted {
		empty := slices.Contains(r.declared, component)
		if !r.hasFolder(component) {
			component = strings.TrimPrefix(component, "updates/")
		}
		if !r.hasFolder(component) && !empty {
			missing = cmp.Or(missing, component)
		} else if !slices.Contains(found, component) {
			found = append(found, component)
		}
	}
	if len(found) == 0 || missing != "" && !suite.SkipMissingComponents {
		return nil, fmt.Errorf("the archive has no component %q; apt only warns of that, but it is refused on purpose, "+
			"since its uploads would go unvetted; correct the suite's components", missing)
	}
	return found, nil
}

func (r *release) hasFolder(name string) bool {
	prefix := name + "/"
	for path := range r.files {
		if strings.HasPrefix(path, prefix) {
			return true
		}
	}
	return false
}

// isFlat reports whether it lists indexes beside itself.
func (r *release) isFlat() bool {
	return slices.ContainsFunc(compressions, func(suffix string) bool {
		return r.files["Sources"+suffix].Name != "" || r.files["Packages"+suffix].Name != ""
	})
}
