package perl

import (
	"embed"

	"lilygate/internal/lang"
)

var (
	//go:embed parse.pl
	readScripts embed.FS
	//go:embed library.toml
	library string
)

// Reader parses with PPI, since perl itself runs code as it compiles.
var Reader = lang.Reader{
	Language: "Perl",
	Packages: []string{"libppi-perl"},
	Scripts:  readScripts,
	Parser:   []string{"/usr/bin/perl", lang.ParserDir + "/parse.pl"},
	Library:  library,
}
