package archive

import (
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"

	"lilygate/internal/debian/dists"
)

// mirror returns the host's source that serves the named suite, with all the
// components that the host takes from it.
func (h host) mirror(name string) (aptSource, error) {
	if dists.IsFlat(name) {
		return h.flat(name)
	}
	main, hasMirror := h.best(strings.TrimSuffix(name, "-security"), false)
	security, hasSecurity := h.best(name, true)
	switch {
	case isSecurity(name) && hasSecurity && (!hasMirror || h.standing(security) >= min(h.standing(main), likelyOwn)):
		return security, nil
	case !hasMirror:
		return aptSource{}, errors.New("the host's apt sources name no http, https or file mirror; add one")
	case !isSecurity(name):
		return main, nil
	case slices.Contains(h.system.family, "ubuntu"):
		return main, nil // every Ubuntu mirror carries the security suites
	case strings.HasSuffix(main.uri, "/debian"):
		main.uri += "-security" // where a Debian mirror that has them keeps them
		return main, nil
	}
	return aptSource{}, errors.New("the host's apt sources name no security mirror; add one")
}

// flat returns the host's one flat repository with that directory. Most are called "./", so it does not guess.
func (h host) flat(dir string) (aptSource, error) {
	var found aptSource
	for _, source := range h.sources {
		switch {
		case !dists.IsFlat(source.suite) || path.Join(".", source.suite) != path.Join(".", dir):
		case found.uri == "":
			found = source
		case found.uri != source.uri:
			return aptSource{}, errors.New("the host's apt sources name several such flat repositories; keep one")
		}
	}
	if found.uri == "" {
		return aptSource{}, errors.New("the host's apt sources name no such flat repository; add one")
	}
	return found, nil
}

func isSecurity(suite string) bool {
	return strings.HasSuffix(suite, "-security") || strings.HasSuffix(suite, "/updates")
}

// best returns the source that is most likely the distribution's own. Among
// equals, one that names the suite wins, and then the first.
func (h host) best(name string, security bool) (aptSource, bool) {
	var best aptSource
	bestRank := -1
	for _, source := range h.sources {
		rank := 2 * h.standing(source)
		if source.suite == name {
			rank++
		}
		if !dists.IsFlat(source.suite) && isSecurity(source.suite) == security && rank > bestRank {
			best, bestRank = source, rank
		}
	}
	// One-line sources often give each component a line of its own.
	best.components = nil
	for _, source := range h.sources {
		for _, component := range source.components {
			if source.uri == best.uri && source.suite == best.suite && !slices.Contains(best.components, component) {
				best.components = append(best.components, component)
			}
		}
	}
	return best, bestRank >= 0
}

// The weights of the signs that a source is the distribution's own.
const (
	hasMain    = 4
	ownKeyring = 4
	aptsKeys   = 3 // no Signed-By
	usualPath  = 1
	hasPockets = 1
	ownRelease = 1

	// likelyOwn is the standing of a security mirror with nothing against it.
	likelyOwn = hasMain + aptsKeys + hasPockets
)

// standing weighs the signs that a source is the distribution's own. No one of
// them is enough, because vendors too call a suite "bookworm" or "stable", and
// the Origin field is not at hand before apt-get update has run.
func (h host) standing(source aptSource) int {
	family := append([]string{"debian", "ubuntu"}, h.system.family...)
	var folder string
	if address, err := url.Parse(source.uri); err == nil {
		folder = strings.Trim(address.Path, "/")
	}
	total := 0
	for _, sign := range []struct {
		weight int
		seen   bool
	}{
		{hasMain, slices.Contains(source.components, "main") || slices.Contains(source.components, "updates/main")},
		{ownKeyring, slices.ContainsFunc(family, func(id string) bool {
			keyring := path.Base(source.signedBy)
			return strings.HasPrefix(keyring, id+"-archive-") || strings.HasPrefix(keyring, id+"-keyring")
		})},
		{aptsKeys, source.signedBy == ""},
		{usualPath, slices.Contains(family, strings.TrimSuffix(strings.TrimSuffix(folder, "-security"), "-ports"))},
		{hasPockets, slices.ContainsFunc(h.sources, func(other aptSource) bool {
			return other.uri == source.uri && baseOf(other.suite) != ""
		})},
		{ownRelease, slices.ContainsFunc(h.sources, func(other aptSource) bool {
			return other.uri == source.uri && h.system.codename != "" &&
				(other.suite == h.system.codename || baseOf(other.suite) == h.system.codename)
		})},
	} {
		if sign.seen {
			total += sign.weight
		}
	}
	return total
}
