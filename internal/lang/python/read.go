package python

import (
	"embed"

	"lilygate/internal/lang"
)

var (
	//go:embed parse.py
	readScripts embed.FS
	//go:embed library.toml
	library string
)

// Reader parses with the module ast.
var Reader = lang.Reader{
	Language: "Python",
	Packages: []string{"python3"},
	Scripts:  readScripts,
	Parser:   []string{"/usr/bin/python3", "-I", "-W", "ignore", lang.ParserDir + "/parse.py"},
	Library:  library,
}
