package stamp

import (
	"path"
	"regexp"
	"strings"
)

// maxDefinitionLength is the longest line that can be a stamp.
const maxDefinitionLength = 400

// definition is a line that gives a name a literal value.
type definition struct {
	name, value string
	// frame is the line without the value.
	frame string
	// isAssertion marks a line that only checks other stamps, and must move with them.
	isAssertion bool
}

const (
	namePattern = `(?P<name>[A-Za-z_][\w-]*)`
	// A literal is never an expression, so a comparison cannot pass for one.
	valuePattern = `(?P<value>"[^"\\]*"|'[^'\\]*'|\[[^\[\]]*\]|[\w.+~:-]+)`
	endPattern   = `\s*(?:(?:#|//|dnl\b).*|/\*(?:[^*]|\*[^/])*\*/\s*)?$`
)

// syntaxes holds the ways to write a definition. Those without a name define the version.
var syntaxes = []*regexp.Regexp{
	regexp.MustCompile(`^\s*#\s*define\s+` + namePattern + `\s+\(?` + valuePattern + `\)?` + endPattern),
	// A constant. Without such a word, a line that ends in a semicolon is a statement.
	regexp.MustCompile(`^\s*(?:\w+\s+)*(?:const|constexpr|final|our)\b[\w\s*]*?[\s*$]` + namePattern + `(?:\[\])?\s*=\s*` + valuePattern + `\s*;?` + endPattern),
	// make, the shell, Python, Meson, TOML, JSON and pkg-config.
	regexp.MustCompile(`^\s*(?:(?:export|readonly|override)\s+)?"?` + namePattern + `"?\s*(?:[:?]?=|:)\s*` + valuePattern + `,?` + endPattern),
	regexp.MustCompile(`^\s*(?i:set)\s*\(\s*` + namePattern + `\s+` + valuePattern + `\s*(?:CACHE\s.*)?\)` + endPattern),
	regexp.MustCompile(`^\s*(?:m4_define|define|AC_SUBST)\(\[?` + namePattern + `\]?,\s*` + valuePattern + `\)` + endPattern),
	regexp.MustCompile(`^\s*(?:AC_INIT|AM_INIT_AUTOMAKE)\([^,]*,\s*` + valuePattern + `\s*[,)]`),
	regexp.MustCompile(`^\s*(?i:project)\s*\(.*?[\s,](?:VERSION\s+|version\s*:\s*)` + valuePattern),
	// The same argument of project(), on a line of its own.
	regexp.MustCompile(`^\s+VERSION\s+` + valuePattern + `\s*\)?` + endPattern),
}

// fossilRevision holds the revision of a tree exported from Fossil, as SQLite's is.
const fossilRevision = "manifest.uuid"

var stampFile = regexp.MustCompile(`(?i)^\.?((?:tarball-)?version|revision)(?:\.txt)?$`)

// parseDefinition reads a line of a file, without its newline.
func parseDefinition(file, line string) (definition, bool) {
	if len(line) > maxDefinitionLength {
		return definition{}, false
	}
	for _, syntax := range syntaxes {
		at := syntax.FindStringSubmatchIndex(line)
		if at == nil {
			continue
		}
		d := definition{name: "version"}
		if i := syntax.SubexpIndex("name"); i >= 0 {
			d.name = line[at[2*i]:at[2*i+1]]
		}
		i := syntax.SubexpIndex("value")
		start, end := at[2*i], at[2*i+1]
		if strings.ContainsRune(`"'[`, rune(line[start])) {
			start, end = start+1, end-1
		}
		d.value, d.frame = line[start:end], line[:start]+"\n"+line[end:]
		return d, true
	}
	if path.Base(file) == fossilRevision {
		return definition{name: "revision", value: line}, true
	}
	if match := stampFile.FindStringSubmatch(path.Base(file)); match != nil {
		return definition{name: match[1], value: line}, true
	}
	return definition{}, false
}

// assertion matches a condition on a version that guards nothing but #error.
// Whatever it says, it can only stop a build.
var assertion = regexp.MustCompile(`^\s*#\s*if [\w\s()!=<>|&]*VER[\w\s()!=<>|&]*\n\s*#\s*error [^\n\\/]*\n\s*#\s*endif\s*$`)

// parseAssertion reads the first of some lines as a check that a source file
// and its header are of one version, such as cJSON has.
func parseAssertion(lines []string) (definition, bool) {
	const length = 3
	if len(lines) < length || !strings.Contains(lines[1], "error") || !assertion.MatchString(strings.Join(lines[:length], "\n")) {
		return definition{}, false
	}
	return definition{value: lines[0], frame: "\n\n" + lines[1], isAssertion: true}, true
}
