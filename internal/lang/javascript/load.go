// Package javascript owns what is particular to JavaScript.
package javascript

import (
	"embed"
	"regexp"

	"lilygate/internal/lang"
)

//go:embed load.js call.js lines.js
var loadScripts embed.FS

// Loader has Node.js import modules. The tests are those that autodep8 finds.
var Loader = lang.Loader{
	Language: "JavaScript",
	Modules:  regexp.MustCompile(`\.([cm]?js|node)$`),
	Library:  regexp.MustCompile(`/nodejs/`),
	Package:  "nodejs",
	Scripts:  loadScripts,
	Load:     []string{"/usr/bin/node", lang.LoaderDir + "/load.js"},
	Call:     []string{"/usr/bin/node", lang.LoaderDir + "/call.js"},
	Force:    [2]string{"((%s) && false)", "((%s) || true)"},
	Lines:    lang.Lines{Env: []string{"NODE_OPTIONS=--require=" + lang.LoaderDir + "/lines.js"}},
}
