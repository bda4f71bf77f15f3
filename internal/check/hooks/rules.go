package hooks

import (
	_ "embed"
	"regexp"
	"strings"

	"lilygate/internal/model/capability"
	"lilygate/internal/tomlfile"
)

var (
	//go:embed places.toml
	placesText string
	//go:embed uses.toml
	usesText string
)

// place is a row of places.toml, which describes the fields.
type place struct {
	Is         string
	Paths      *regexp.Regexp
	Capability capability.Capability
	Level      level
	Form       string
	Continues  bool
	Starts     []string
	AsRoot     bool `toml:"as_root"`
	Everywhere bool
	Line       []lineRule
}

type lineRule struct {
	Match, Unless *regexp.Regexp
	Level         level
	Ordered       bool
}

// useRule is a row of uses.toml, which describes the fields.
type useRule struct {
	Capability   capability.Capability
	Via, Subject *regexp.Regexp
	Access       bool
	Script       bool
	Level, Own   level
	Taken        bool
}

type ruleTables struct {
	Place   []*place
	Use     []useRule
	Does    map[capability.Capability]string
	Program []struct {
		Match *regexp.Regexp
		Level level
		Does  string
	}
	Names struct{ Packages, Files, Generic, Shared, Guarded, Plumbing, Injecting, HarmlessToApt *regexp.Regexp }
}

var rules = tomlfile.Embedded[ruleTables](placesText, usesText)

// scriptsPlace stands for that of the maintainer scripts.
var scriptsPlace = &place{}

// one names a file of the place, with its article.
func (p *place) one() string {
	if strings.ContainsAny(p.Is[:1], "aeio") {
		return "an " + p.Is
	}
	return "a " + p.Is
}

func matches(pattern *regexp.Regexp, text string) bool {
	return pattern == nil || pattern.MatchString(text)
}
