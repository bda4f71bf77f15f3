package golang

import (
	"bytes"
	"embed"
	"go/token"
	"path"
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
	//go:embed harness.tmpl
	harnessText     string
	harnessTemplate = template.Must(template.New("harness").Parse(harnessText))
)

// Fuzzer compiles harnesses against the source that a package installs. Those for go-fuzz and "go test" run as they are.
var Fuzzer = lang.Fuzzer{
	Language: "Go",
	Toolchain: recipe.Toolchain{
		Suffix: ".go", Scripts: fuzzScripts, Env: []string{"GODEBUG=asyncpreemptoff=1", "GOMAXPROCS=2"}, AddressSpace: 4 << 30,
	},
	Unit: packageOf,
	Call: callOf,
	Generate: func(installed string, calls []string) map[string][]byte {
		harness := lang.Fill(harnessTemplate, map[string]any{"Package": packageOf(installed), "Calls": calls})
		return map[string][]byte{"harness.go": harness, "package": []byte(packageOf(installed))}
	},
	Adopt: func(content []byte, neighbour string) map[string][]byte {
		if !bytes.Contains(content, []byte("\nfunc Fuzz")) {
			return nil
		}
		return map[string][]byte{"harness.go": content, "package": []byte(packageOf(neighbour))}
	},
}

func packageOf(installed string) string {
	if name, is := strings.CutPrefix(installed, "/usr/share/gocode/src/"); is {
		return path.Dir(name)
	}
	return ""
}

func takesText(f syntax.Declared) bool {
	texts := []string{"string", "[]byte", "[]uint8", "[]string", "io.Reader", "io.ReadSeeker", "io.ReaderAt"}
	return slices.ContainsFunc(f.Parameters, func(kind string) bool { return slices.Contains(texts, kind) })
}

// callOf follows a method with the function that may make its receiver.
func callOf(f syntax.Declared, beside []syntax.Declared) string {
	if !token.IsExported(f.Name) || f.Classes == nil && !takesText(f) {
		return ""
	}
	if f.Classes == nil {
		return "p." + f.Name
	}
	class := f.Classes[0]
	method := "(*p." + class + ")." + f.Name
	for _, name := range []string{"New" + class, "New"} {
		i := slices.IndexFunc(beside, func(other syntax.Declared) bool { return other.Classes == nil && other.Name == name })
		if i >= 0 && token.IsExported(class) && (takesText(f) || takesText(beside[i])) {
			return method + ", p." + name
		}
	}
	if token.IsExported(class) && takesText(f) {
		return method
	}
	return ""
}
