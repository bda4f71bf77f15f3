package rust

import (
	"bytes"
	"embed"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"lilygate/internal/lang"
	"lilygate/internal/lang/syntax"
	"lilygate/internal/model/recipe"
)

var (
	//go:embed fuzz
	fuzzScripts embed.FS
	//go:embed harness.rs
	harness []byte
	//go:embed calls.tmpl
	callsText     string
	callsTemplate = template.Must(template.New("calls").Parse(callsText))
)

// Fuzzer compiles harnesses against the crate that a package installs. Those for cargo-fuzz run as they are, if they take text or bytes.
var Fuzzer = lang.Fuzzer{
	Language:  "Rust",
	Toolchain: recipe.Toolchain{Suffix: ".rs", Scripts: fuzzScripts},
	Unit:      fileOf,
	Call:      callOf,
	Generate: func(installed string, calls []string) map[string][]byte {
		guesses := strings.Split(strings.Join(calls, "\n"), "\n")
		return map[string][]byte{"harness.rs": harness, "calls.rs": lang.Fill(callsTemplate, guesses), "file": []byte(fileOf(installed))}
	},
	Adopt: func(content []byte, _ string) map[string][]byte {
		if !bytes.Contains(content, []byte("fuzz_target!")) {
			return nil
		}
		return map[string][]byte{"harness.rs": content}
	},
}

var (
	inCrate = regexp.MustCompile(`^/usr/share/cargo/registry/[^/]+/(.+)$`)
	outside = regexp.MustCompile(`^(build\.rs|src/main\.rs)$|(^|/)bin/`)
)

// fileOf names a file of a library in its crate, whose own folder has the version in its name.
func fileOf(installed string) string {
	if match := inCrate.FindStringSubmatch(installed); match != nil && !outside.MatchString(match[1]) {
		return match[1]
	}
	return ""
}

// arguments says what is given for a parameter, by its type as parse.rs spells it. The first that matches counts.
var arguments = []struct {
	kind  *regexp.Regexp
	given string
}{
	{regexp.MustCompile(`^(&('\w+ )?str|&?[A-Z]|&?impl (AsRef<str>|Into<String>))$`), "text"},
	{regexp.MustCompile(`^(&('\w+ )?\[u8\]|&?impl (AsRef<\[u8\]>|Into<Vec<u8>>|(\w+::)*(Buf)?Read))$`), "data"},
	{regexp.MustCompile(`^(String|Cow<.*str>)$`), "text.into()"},
	{regexp.MustCompile(`^Vec<u8>$`), "data.into()"},
	{regexp.MustCompile(`^&String$`), "&text.into()"},
	{regexp.MustCompile(`^Option<&str>$`), "Some(text)"},
}

func argumentsOf(f syntax.Declared) (list string, takesText bool) {
	var all []string
	for _, kind := range f.Parameters {
		given := "Default::default()"
		if strings.HasPrefix(kind, "&") {
			given = "&mut " + given
		}
		for _, a := range arguments {
			if a.kind.MatchString(kind) {
				given, takesText = a.given, true
				break
			}
		}
		all = append(all, given)
	}
	return "(" + strings.Join(all, ", ") + ")", takesText
}

// callOf gives a line to each guess at how a method's receiver is made. The compiler says which are right.
func callOf(f syntax.Declared, beside []syntax.Declared) string {
	list, takesText := argumentsOf(f)
	class, traits := strings.Join(f.Classes, "::"), strings.Fields(f.Traits)
	switch {
	case f.Name == "from_str" && class != "":
		return "text.parse::<" + class + ">()\n" + class + "::from_str" + list
	case !slices.Contains(traits, "pub"):
		return ""
	case !slices.Contains(traits, "self") && takesText:
		return strings.TrimPrefix(class+"::"+f.Name, "::") + list
	case !slices.Contains(traits, "self"):
		return ""
	}
	var receivers []string
	if takesText {
		receivers = []string{class + "::default()"}
	}
	for _, other := range beside {
		given, isMadeOfText := argumentsOf(other)
		switch {
		case !slices.Equal(other.Classes, f.Classes) || !takesText && !isMadeOfText:
		case other.Name == "from_str":
			receivers = append(receivers, "text.parse::<"+class+">().ok().unwrap()")
		case other.Name == "new":
			receivers = append(receivers, class+"::new"+given, class+"::new"+given+".ok().unwrap()")
		}
	}
	for i := range receivers {
		receivers[i] += "." + f.Name + list
	}
	return strings.Join(receivers, "\n")
}
