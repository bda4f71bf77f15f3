// Package rust owns what is known about Rust: how it is parsed, and what its libraries do.
package rust

import (
	"embed"

	"lilygate/internal/lang"
)

var (
	//go:embed parse.rs parse.toml parse-setup.sh
	readScripts embed.FS
	//go:embed library.toml
	library string
)

// Reader parses with the crate syn.
var Reader = lang.Reader{
	Language: "Rust",
	Packages: []string{"cargo", "librust-syn-dev"},
	Scripts:  readScripts,
	Setup:    "parse-setup.sh",
	Parser:   []string{lang.ParserDir + "/parse-rust"},
	Library:  library,
}
