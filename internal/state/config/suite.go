package config

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/tomlfile"
)

type fileSuite struct {
	URI             *string   `toml:"uri"`
	Keyring         *string   `toml:"keyring"`
	Components      *[]string `toml:"components"`
	Base            *string   `toml:"base"`
	CheckValidUntil *bool     `toml:"check_valid_until"`
	Tarball         *string   `toml:"chroot_tarball"`
	Dist            *string   `toml:"dist"`
	Buildinfo       *string   `toml:"buildinfo"`
	Snapshot        *string   `toml:"snapshot"`
}

const (
	pathSegment    = `\w[\w.+~:@=-]*`
	maxArchivePath = 512
)

// These names end up in file names, URLs and apt's sources.
var (
	suiteName   = regexp.MustCompile(`^\w[\w.+~-]{0,127}$`)
	archivePath = regexp.MustCompile(`^` + pathSegment + `(/` + pathSegment + `)*$`)
	flatPath    = regexp.MustCompile(`^(/|\./|(\./)?(` + pathSegment + `/)+)$`)
)

func (c *checker) suites(at tomlfile.Place, given map[string]fileSuite) map[string]Suite {
	names := slices.Sorted(maps.Keys(given))
	c.suiteNames = map[string]string{}
	for _, name := range names {
		c.suiteNames[strings.ToLower(name)] = name
	}
	if len(names) > MaxSuites {
		c.refuse(at, "more than the limit of %d suites; remove some", MaxSuites)
		return nil
	}
	suites := map[string]Suite{}
	for _, name := range names {
		suites[name] = c.suite(at.At(name), name, given[name])
	}
	for _, name := range names {
		// Each suite of a cycle finds it; the first by name speaks for all.
		if cycle := baseCycle(suites, name); cycle != nil && name == slices.Min(cycle) {
			c.refuse(at.At(name).At("base"), "%s is a cycle; remove base from the suite that stands alone", strings.Join(cycle, " -> "))
		}
	}
	return suites
}

func (c *checker) suite(at tomlfile.Place, name string, given fileSuite) Suite {
	if !suiteName.MatchString(name) {
		c.refuse(at, "cannot name a suite; use ASCII letters, digits and _.+~-, and set dist if the archive's name differs")
	}
	suite := Suite{
		Name:            name,
		Keyring:         c.path(at.At("keyring"), given.Keyring, ""),
		CheckValidUntil: given.CheckValidUntil == nil || *given.CheckValidUntil,
		Tarball:         c.path(at.At("chroot_tarball"), given.Tarball, ""),
		Dist:            name,
	}
	if given.URI != nil {
		suite.URI = c.archiveURI(at.At("uri"), *given.URI)
	}
	if given.Base != nil {
		suite.Base = c.reference(at.At("base"), *given.Base)
	}
	if given.Dist != nil {
		suite.Dist = c.dist(at, given)
	}
	if given.Components != nil {
		suite.Components = c.components(at.At("components"), *given.Components)
	}
	if suite.Buildinfo = c.location(at.At("buildinfo"), given.Buildinfo); given.Buildinfo != nil {
		c.placeholders(at.At("buildinfo"), suite.Buildinfo, "{source}", "{version}", "{prefix}", "{arch}")
	}
	if given.Snapshot != nil {
		suite.Snapshot = strings.ReplaceAll(c.archiveURI(at.At("snapshot"), *given.Snapshot), "%7Bdate%7D", "{date}")
		if c.placeholders(at.At("snapshot"), *given.Snapshot, "{date}"); given.Buildinfo == nil {
			c.refuse(at.At("snapshot"), "it needs buildinfo, which says what to take from it; set that too")
		}
	}
	return suite
}

// dist reads the name under dists/, or the directory of a flat repository, which ends in a slash.
func (c *checker) dist(at tomlfile.Place, given fileSuite) string {
	dir := strings.TrimSpace(*given.Dist)
	if len(dir) > maxArchivePath || !flatPath.MatchString(dir) {
		return c.archivePath(at.At("dist"), dir, `"trixie-security", or "./" for a flat repository`)
	}
	if given.Components != nil {
		c.refuse(at.At("components"), "a flat repository has none; remove the key, or the slash that ends dist")
	}
	// The host's keys go by a suite's name, and that of a flat repository says nothing of whose it is.
	if given.URI != nil && given.Keyring == nil {
		c.refuse(at.At("keyring"), "missing; a flat repository with a uri needs the file of the keys that sign it")
	}
	return dir
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

func (c *checker) placeholders(at tomlfile.Place, given string, known ...string) {
	for _, found := range placeholder.FindAllString(given, -1) {
		if !slices.Contains(known, found) {
			c.refuse(at, "%.40q cannot be filled in; use %s", found, strings.Join(known, ", "))
		}
	}
}

// baseCycle returns the chain of bases that leads from start back to it, if any.
func baseCycle(suites map[string]Suite, start string) []string {
	chain := []string{start}
	for name := suites[start].Base; name != "" && len(chain) <= len(suites); name = suites[name].Base {
		chain = append(chain, name)
		if name == start {
			return chain
		}
	}
	return nil
}

// reference returns a suite's name as its table spells it.
func (c *checker) reference(at tomlfile.Place, given string) string {
	given = strings.TrimSpace(given)
	name, ok := c.suiteNames[strings.ToLower(given)]
	switch {
	case given == "":
		c.refuse(at, "missing; give the name of a [suite.NAME] table")
	case !ok && strings.Contains(given, "."):
		c.refuse(at, "no suite is called %.80q; add a [suite.%.80[1]q] table", given)
	case !ok:
		c.refuse(at, "no suite is called %.80q; add a [suite.%.80[1]s] table, which may be empty for the host's mirror", given)
	}
	return name
}

func (c *checker) components(at tomlfile.Place, given []string) []string {
	if len(given) == 0 {
		c.refuse(at, `empty; list one such as "main", or remove the key`)
	}
	var components []string
	seen := map[string]bool{}
	for i, each := range given {
		if component := c.archivePath(at.Item(i), each, `["main", "contrib"]`); !seen[component] {
			seen[component] = true
			components = append(components, component)
		}
	}
	return components
}

func (c *checker) archivePath(at tomlfile.Place, given, example string) string {
	name := strings.TrimSpace(given)
	if len(name) > maxArchivePath {
		c.refuse(at, "longer than the limit of %d characters", maxArchivePath)
	} else if !archivePath.MatchString(name) {
		c.refuse(at, "%.80q is not a name under an archive's dists/; write it as in %s", given, example)
	}
	return name
}

// archiveURI never repeats the value in a message: it may hold a password.
func (c *checker) archiveURI(at tomlfile.Place, given string) string {
	given = strings.TrimSpace(given)
	u, err := url.Parse(given)
	switch {
	case err != nil || !slices.Contains([]string{"http", "https", "file"}, u.Scheme):
		c.refuse(at, `not an http, https or file URI; write one such as "https://mirror.example.org/debian" or "file:///srv/archive"`)
		return ""
	case strings.ContainsAny(given, " ?#"):
		c.refuse(at, "holds a space, ? or #; give only the address, with a space as %%20, and what follows it "+
			"in sources.list as dist and components")
	case u.Scheme != "file" && u.Hostname() == "":
		c.refuse(at, `names no host; write it as in "https://mirror.example.org/debian"`)
	case u.Scheme == "file" && (u.Host != "" || strings.Trim(u.Path, "/") == ""):
		c.refuse(at, `names no directory by its absolute path; write it with three slashes, as in "file:///srv/archive"`)
	}
	// apt's file:/srv becomes file:///srv.
	u.OmitHost = false
	return strings.TrimRight(u.String(), "/")
}
