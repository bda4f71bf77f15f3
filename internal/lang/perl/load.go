// Package perl owns what is particular to Perl.
package perl

import (
	"embed"
	"regexp"

	"lilygate/internal/lang"
)

//go:embed load.pl call.pl lines.pl perl-tests.sh
var loadScripts embed.FS

// Loader requires modules. An extension comes with the module that boots it.
var Loader = lang.Loader{
	Language: "Perl",
	Modules:  regexp.MustCompile(`\.(pm|pmc|pl)$`),
	Library:  regexp.MustCompile(`^/usr/(share|lib/[^/]+)/perl(5|-base)?/`),
	Scripts:  loadScripts,
	Load:     []string{"/usr/bin/perl", lang.LoaderDir + "/load.pl"},
	Call:     []string{"/usr/bin/perl", lang.LoaderDir + "/call.pl"},
	Force:    [2]string{"((%s) && 0)", "((%s) || 1)"},
	Lines:    lang.Lines{Env: []string{"PERL5OPT=-d", `PERL5DB=BEGIN { require "` + lang.LoaderDir + `/lines.pl" }`}},
	Tests:    "perl-tests.sh",
}
