package archive

import (
	"cmp"
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"time"

	"lilygate/internal/deb822"
	"lilygate/internal/source"
)

// release is what a Release file says.
type release struct {
	suite, codename  string
	date, validUntil time.Time
	byHash           bool
	// separateAll means that only binary-all lists the packages for every architecture.
	separateAll bool
	// files are keyed by their path under the suite's folder.
	files map[string]source.File
}

func parseRelease(text []byte) (*release, error) {
	stanza, err := deb822.Parse(text)
	if err != nil {
		return nil, err
	}
	r := &release{
		suite:       stanza.Get("Suite"),
		codename:    stanza.Get("Codename"),
		byHash:      stanza.Yes("Acquire-By-Hash"),
		separateAll: separatesAll(stanza),
		files:       map[string]source.File{},
	}
	if r.codename != "" {
		if err := checkName("a suite", r.codename); err != nil {
			return nil, fmt.Errorf("in Codename: %w", err)
		}
	}
	if r.date, err = parseDate(stanza.Get("Date")); err != nil {
		return nil, fmt.Errorf("in Date: %w", err)
	}
	if until := stanza.Get("Valid-Until"); until != "" {
		if r.validUntil, err = parseDate(until); err != nil {
			return nil, fmt.Errorf("in Valid-Until: %w", err)
		}
	}
	for _, line := range stanza.Lines("SHA256") {
		file, err := source.ParseChecksum(line)
		if err != nil {
			return nil, fmt.Errorf("in SHA256: %w", err)
		}
		// A name is only ever looked up here, never followed, so it needs no check.
		file.Name = strings.TrimPrefix(file.Name, "./")
		if earlier, ok := r.files[file.Name]; ok && earlier != file {
			return nil, fmt.Errorf("in SHA256: %.80q has two different sums", file.Name)
		}
		r.files[file.Name] = file
	}
	if len(r.files) == 0 {
		return nil, errors.New("it has no SHA256 field, and weaker sums are not trusted")
	}
	return r, nil
}

// separatesAll follows apt's rule. The security archive lists a binary-all
// index that apt never asks for, and that mirrors therefore let go stale.
func separatesAll(stanza deb822.Stanza) bool {
	architectures := strings.Fields(stanza.Get("Architectures"))
	return (len(architectures) == 0 || slices.Contains(architectures, "all")) &&
		stanza.Get("No-Support-for-Architecture-all") != "Packages"
}

func parseDate(text string) (time.Time, error) {
	words := strings.Fields(text)
	if n := len(words); n > 0 && words[n-1] == "Z" {
		words[n-1] = "UTC"
	}
	date, err := mail.ParseDate(strings.Join(words, " "))
	if err != nil {
		return time.Time{}, fmt.Errorf("%.80q is not a date as date -Ru prints it", text)
	}
	return date.UTC(), nil
}

func formatTime(t time.Time) string {
	return t.UTC().Format(time.DateTime + " MST")
}

// check refuses a Release file that is well signed, but is not the current one
// of this suite. last is the last good snapshot, or nil.
func (r *release) check(suite Suite, last *Snapshot, now time.Time) error {
	switch {
	case !r.describes(suite.Name):
		return fmt.Errorf("it is for another suite (Suite %.80q, Codename %.80q); check the suite's name and uri", r.suite, r.codename)
	case r.date.After(now.Add(maxClockSkew)):
		return fmt.Errorf("it is dated in the future by more than %s, on %s; check this host's clock", maxClockSkew, formatTime(r.date))
	case suite.CheckValidUntil && !r.validUntil.IsZero() && now.After(r.validUntil):
		return fmt.Errorf("it expired on %s; use a current mirror, or set check_valid_until = false for a snapshot", formatTime(r.validUntil))
	case last != nil && r.date.Before(last.Date):
		return fmt.Errorf("it was rolled back: it is dated %s, older than the %s seen before; wait for the mirror to catch up, or use another",
			formatTime(r.date), formatTime(last.Date))
	}
	return nil
}

func (r *release) describes(name string) bool {
	if r.suite == "" && r.codename == "" {
		return true // apt-ftparchive names no suite unless told to, and apt accepts that
	}
	// Ubuntu gives noble-proposed the codename noble, and it must not pass for that.
	return name == r.suite || name == r.codename && !strings.HasPrefix(r.suite, name+"-")
}

// components returns those of the suite's components that the archive has. It
// goes by the files, since the security archive calls main "updates/main" in
// the Components field and nowhere else.
func (r *release) components(suite Suite) ([]string, error) {
	wanted := suite.Components
	if len(wanted) == 0 {
		wanted = []string{"main"}
	}
	var found []string
	var missing string
	for _, component := range wanted {
		if !r.hasFolder(component) {
			component = strings.TrimPrefix(component, "updates/")
		}
		if !r.hasFolder(component) {
			missing = cmp.Or(missing, component)
		} else if !slices.Contains(found, component) {
			found = append(found, component)
		}
	}
	if len(found) == 0 || missing != "" && !suite.SkipMissingComponents {
		return nil, fmt.Errorf("the archive has no component %q; correct the suite's components", missing)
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
