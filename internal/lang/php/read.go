package php

import (
	"embed"

	"lilygate/internal/lang"
)

var (
	//go:embed parse.php
	readScripts embed.FS
	//go:embed library.toml
	library string
)

// Reader parses with PHP-Parser.
var Reader = lang.Reader{
	Language: "PHP",
	Packages: []string{"php-cli", "php-parser"},
	Scripts:  readScripts,
	Parser:   []string{"/usr/bin/php", "-d", "memory_limit=-1", "-d", "display_errors=stderr", lang.ParserDir + "/parse.php"},
	Library:  library,
}
