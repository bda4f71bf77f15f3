package archive

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"lilygate/internal/debian/dists"
	"lilygate/internal/digest"
)

// settleDate dates an undated file by its signature, or an old one could be played back for ever.
func (r *release) settleDate(signed signedRelease, last *dists.Snapshot) {
	if r.date.IsZero() {
		r.date = signed.signed
	}
	// The text that was seen last is no rollback, whichever signature it has.
	if last != nil && r.date.Before(last.Date) && last.Release == digest.Of(signed.text) {
		r.date = last.Date
	}
}

// check refuses a Release file that is well signed, but is not the current one
// of this suite. last is the last good snapshot, or nil.
func (r *release) check(suite dists.Suite, last *dists.Snapshot, now time.Time) error {
	switch {
	case !r.describes(suite.Name):
		return fmt.Errorf("it is for another suite (Suite %.80q, Codename %.80q); apt would go on, but it is refused on "+
			"purpose, since a mirror could pass one suite off as another; check the suite's name and uri, or set dist "+
			"to the name that it gives itself", r.suite, r.codename)
	case r.date.After(now.Add(maxClockSkew)):
		return fmt.Errorf("it is dated in the future by more than %s, on %s; check this host's clock",
			maxClockSkew, formatTime(r.date))
	case last != nil && r.date.Before(last.Date):
		return fmt.Errorf("it was rolled back: it is dated %s, older than the %s seen before; apt would keep its old "+
			"lists, but it is refused on purpose, since a mirror could hide uploads so; wait for the mirror to catch up, "+
			"or use another", formatTime(r.date), formatTime(last.Date))
	case suite.CheckValidUntil && r.validUntil != "":
		return checkExpiry(r.validUntil, now)
	}
	return nil
}

func checkExpiry(validUntil string, now time.Time) error {
	end, err := parseDate(validUntil)
	if err != nil {
		return fmt.Errorf("in Valid-Until: %w; it is refused on purpose, where apt may guess; "+
			"have the archive's admin fix it, or set check_valid_until = false", err)
	}
	if !now.After(end) {
		return nil
	}
	var why string
	if !strings.Contains(validUntil, strconv.Itoa(end.Year())) {
		why = " (apt lets a year of two digits pass; it counts here on purpose)"
	}
	return fmt.Errorf("it expired on %s%s; use a current mirror, or set check_valid_until = false for a snapshot",
		formatTime(end), why)
}

// describes reports whether the file may be that of the named suite.
func (r *release) describes(name string) bool {
	// A flat repository's name is only a directory, and apt-ftparchive names no suite unless told to.
	if dists.IsFlat(name) || r.suite == "" && r.codename == "" {
		return true
	}
	// buster/updates calls itself buster, and vendors use either end of such a path.
	names := []string{path.Base(name)}
	for ; name != "."; name = path.Dir(name) {
		names = append(names, name)
	}
	return slices.ContainsFunc(names, func(name string) bool {
		// Ubuntu gives noble-proposed the codename noble, and it must not pass for that.
		pocket := strings.HasPrefix(strings.ToLower(r.suite), strings.ToLower(name)+"-")
		return strings.EqualFold(name, r.suite) || strings.EqualFold(name, r.codename) && !pocket
	})
}

// name returns what mmdebstrap can pick the suite's packages by. With none, it picks from all.
func (r *release) name(suite dists.Suite) string {
	for _, name := range []string{r.codename, r.suite, suite.Name} {
		if dists.CheckWord("a suite", name) == nil {
			return name
		}
	}
	return ""
}
