package javascript

import (
	"embed"

	"lilygate/internal/lang"
)

var (
	//go:embed parse.js
	readScripts embed.FS
	//go:embed library.toml
	library string
)

// Reader parses with acorn.
var Reader = lang.Reader{
	Language: "JavaScript",
	Packages: []string{"nodejs", "node-acorn"},
	Scripts:  readScripts,
	Parser:   []string{"/usr/bin/node", lang.ParserDir + "/parse.js"},
	Library:  library,
}
