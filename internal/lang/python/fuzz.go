package python

import (
	"bytes"
	"embed"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"lilygate/internal/lang"
	"lilygate/internal/lang/syntax"
	"lilygate/internal/model/recipe"
)

var (
	//go:embed fuzz/*.py fuzz/*.sh fuzz/*.c
	fuzzScripts embed.FS
	//go:embed harness.tmpl
	harnessText     string
	harnessTemplate = template.Must(template.New("harness").Parse(harnessText))
)

// Fuzzer runs harnesses in the system's own Python. Those for Atheris run as they are.
var Fuzzer = lang.Fuzzer{
	Language: "Python",
	// A thread that a library starts would keep the tracer from forking the process.
	Toolchain: recipe.Toolchain{Suffix: ".py", Scripts: fuzzScripts, Env: []string{"PYTHONHASHSEED=0", "OPENBLAS_NUM_THREADS=1"}},
	Unit:      moduleOf,
	Call:      callOf,
	Generate: func(installed string, calls []string) map[string][]byte {
		page := map[string]any{"Root": importable.FindStringSubmatch(installed)[1], "Module": moduleOf(installed), "Calls": calls}
		return map[string][]byte{"harness.py": lang.Fill(harnessTemplate, page)}
	},
	Adopt: func(content []byte, _ string) map[string][]byte {
		if !bytes.Contains(content, []byte("atheris.Setup(")) {
			return nil
		}
		return map[string][]byte{"harness.py": content}
	},
	Respell: respell,
}

// importable matches a module that any program can import, or one in a program's own folder.
var importable = regexp.MustCompile(`^(/usr/lib/python3[\d.]*/dist-packages|/usr/(?:lib|share)/[^/]+)/([\w/]+)\.py$`)

func moduleOf(installed string) string {
	match := importable.FindStringSubmatch(installed)
	if match == nil || match[1] == "/usr/share/doc" || path.Base(installed) == "__main__.py" {
		return ""
	}
	return strings.ReplaceAll(strings.TrimSuffix(match[2], "/__init__"), "/", ".")
}

// callOf leaves it to the harness to tell which parameters take text, since Python knows that only when it runs.
func callOf(f syntax.Declared, beside []syntax.Declared) string {
	isPrivate := func(name string) bool { return strings.HasPrefix(name, "_") }
	isMadeOfText := func(other syntax.Declared) bool {
		return other.Name == "__init__" && slices.Equal(other.Classes, f.Classes) && len(other.Parameters) > 0
	}
	switch {
	case slices.ContainsFunc(f.Classes, isPrivate), len(f.Parameters) == 0 && !slices.ContainsFunc(beside, isMadeOfText):
		return ""
	case f.Name == "__init__" || f.Name == "__new__":
		return strings.Join(f.Classes, ".")
	case isPrivate(f.Name) && f.Name != "__call__" && f.Name != "__getitem__":
		return ""
	default:
		return strings.Join(append(slices.Clone(f.Classes), f.Name), ".")
	}
}

// respell puts a line's literals in double quotes, and leaves its comment out.
func respell(line string) string {
	var out strings.Builder
	var quote byte
	if indented := strings.TrimSpace(line); strings.HasPrefix(indented, "elif") {
		line = indented[len("el"):]
	}
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote == 0 && c == '#':
			return out.String()
		case quote == 0 && (c == '\'' || c == '"'), quote != 0 && c == quote:
			quote ^= c
			out.WriteByte('"')
		case quote != 0 && c == '\\' && i+1 < len(line):
			out.WriteString(line[i : i+2])
			i++
		case c == '"':
			out.WriteString(`\"`)
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}
