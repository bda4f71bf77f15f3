// Package lang owns the question of what form a file's code is in. Each package below it reads one form.
package lang

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/hex"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"lilygate/internal/tomlfile"
)

// Language is a form of code, by the name that a report gives it. It is empty for data and prose.
type Language string

// Those that other packages name. The rest are in languages.toml.
const (
	Machine  Language = "machine code"
	C        Language = "C"
	Assembly Language = "assembly"
	Shell    Language = "shell"
)

// headSize is how much of a file its signs are looked for in.
const headSize = 8 << 10

//go:embed languages.toml
var text string

type definition struct {
	Name                                      Language
	Magic, Interpreters, Opens, Signs, Places *regexp.Regexp
	Suffixes                                  string
}

var languages = sync.OnceValue(func() []definition {
	file := tomlfile.Embedded[struct{ Language []definition }](text)
	for _, d := range file.Language {
		if d.Interpreters != nil {
			d.Interpreters.Longest()
		}
	}
	return file.Language
})

func first(is func(definition) bool) Language {
	if i := slices.IndexFunc(languages(), is); i >= 0 {
		return languages()[i].Name
	}
	return ""
}

// Identify returns the language of a file that a package ships, or of one of its source.
func Identify(name string, executable bool, data []byte) Language {
	head := data[:min(len(data), headSize)]
	isText := !bytes.Contains(head, []byte{0})
	magic := hex.EncodeToString(head[:min(len(head), 16)])
	if found := first(func(d definition) bool { return starts(d.Magic, magic) }); found == Machine || found != "" && !isText {
		return found
	}
	if program := Interpreter(head); program != "" {
		known := first(func(d definition) bool { return isWhole(d.Interpreters, program) })
		return cmp.Or(known, Language(fmt.Sprintf("the language of %.40q", program)))
	}
	suffix := path.Ext(strings.TrimSuffix(name, ".gz"))
	found := cmp.Or(
		first(func(d definition) bool { return !IsProse(name) && d.Opens != nil && d.Opens.Match(head) }),
		first(func(d definition) bool { return slices.Contains(strings.Fields(d.Suffixes), suffix) }),
		first(func(d definition) bool { return isText && d.Places != nil && d.Places.MatchString(name) }),
		first(func(d definition) bool { return isText && !IsProse(name) && d.Signs != nil && d.Signs.Match(head) }))
	// A shell runs any text that it is asked to, if the kernel will not.
	if found == "" && executable && isText && strings.HasSuffix(path.Dir(name), "bin") {
		return Shell
	}
	return found
}

func starts(pattern *regexp.Regexp, text string) bool {
	return pattern != nil && slices.Index(pattern.FindStringIndex(text), 0) == 0
}

func isWhole(pattern *regexp.Regexp, text string) bool {
	return pattern != nil && pattern.FindString(text) == text
}

// Interpreter returns the name of the program that a script's "#!" line starts, through env too. It is empty for any other file.
func Interpreter(data []byte) string {
	line, _, _ := bytes.Cut(data[:min(len(data), headSize)], []byte("\n"))
	line, isScript := bytes.CutPrefix(line, []byte("#!"))
	words := strings.Fields(string(line))
	// Rust's attributes begin alike.
	if !isScript || len(words) == 0 || strings.HasPrefix(words[0], "[") {
		return ""
	}
	if path.Base(words[0]) == "env" {
		if i := slices.IndexFunc(words[1:], func(word string) bool { return word[0] != '-' && !strings.Contains(word, "=") }); i >= 0 {
			return path.Base(words[1+i])
		}
	}
	return path.Base(words[0])
}

var prose = regexp.MustCompile(`(?i)\.(md|markdown|rst|txt|adoc|org|html?|xml|sgml|texi(nfo)?|tex|pod|po|pot|patch|diff|man|[1-9]\w{0,3})$|` +
	`(^|/)(readme|news|changes|changelog|authors|thanks|todo|copying|copyright|licen[sc]e|install|hacking|metadata|pkg-info)([-_.]\w+)?$`)

// IsProse reports whether a file's name is that of one for people to read, which may quote any code.
func IsProse(name string) bool {
	return prose.MatchString(strings.TrimSuffix(name, ".gz"))
}

var repeating = regexp.MustCompile(`\.(patch|diff|po|pot)$|(^|/)(\.pc|patches|tests?|testdata|testsuite)/`)

// OnlyRepeats reports a file that has the source's own words, or what tests are given.
func OnlyRepeats(name string) bool {
	return repeating.MatchString(name)
}

// IsManual reports prose that may tell users of an option.
func IsManual(name string) bool {
	return IsProse(strings.TrimSuffix(name, ".in")) && !OnlyRepeats(name)
}
