// Package native owns the loading of shared libraries.
package native

import (
	"embed"
	"regexp"

	"lilygate/internal/lang"
)

//go:embed dlopen.pl
var loadScripts embed.FS

// Loader opens libraries, which runs their constructors. The tracer finds their lines by itself.
var Loader = lang.Loader{
	Language: lang.Machine,
	Modules:  regexp.MustCompile(`\.so(\.[\d.]+)?$`),
	Scripts:  loadScripts,
	Load:     []string{"/usr/bin/perl", lang.LoaderDir + "/dlopen.pl"},
}
