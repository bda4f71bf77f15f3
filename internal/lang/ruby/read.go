package ruby

import (
	"embed"

	"lilygate/internal/lang"
)

var (
	//go:embed parse.rb
	readScripts embed.FS
	//go:embed library.toml
	library string
)

// Reader parses with RubyVM::AbstractSyntaxTree.
var Reader = lang.Reader{
	Language: "Ruby",
	Packages: []string{"ruby"},
	Scripts:  readScripts,
	Parser:   []string{"/usr/bin/ruby", "--disable-gems", "-W0", lang.ParserDir + "/parse.rb"},
	Library:  library,
}
