// Package python owns what is particular to Python.
package python

import (
	"embed"
	"regexp"

	"lilygate/internal/lang"
)

//go:embed load.py call.py lines.py python-lines.sh python-tests.sh
var loadScripts embed.FS

// Loader imports modules. A .pth file is run by the interpreter as it starts.
var Loader = lang.Loader{
	Language: "Python",
	Modules:  regexp.MustCompile(`\.(py|pyc|(cpython-[\w-]+|abi3)\.so)$|-packages/[^/]+\.pth$`),
	Library:  regexp.MustCompile(`^/usr/lib/python3[\d.]*/`),
	Package:  "python3",
	Scripts:  loadScripts,
	Load:     []string{"/usr/bin/python3", lang.LoaderDir + "/load.py"},
	Call:     []string{"/usr/bin/python3", lang.LoaderDir + "/call.py"},
	Force:    [2]string{"((%s) and False)", "((%s) or True)"},
	Lines:    lang.Lines{Setup: "python-lines.sh"},
	Tests:    "python-tests.sh",
}
