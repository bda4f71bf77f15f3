// Package php owns what is particular to PHP.
package php

import (
	"embed"
	"regexp"

	"lilygate/internal/lang"
)

//go:embed load.php call.php lines.php php-lines.sh php-tests.sh
var loadScripts embed.FS

// Loader includes files. An extension is loaded by the interpreter as it starts.
var Loader = lang.Loader{
	Language: "PHP",
	Modules:  regexp.MustCompile(`\.(php|phtml)$|^/usr/lib/php/\d+/[^/]+\.so$`),
	Library:  regexp.MustCompile(`^/usr/share/php/`),
	Package:  "php-cli",
	Scripts:  loadScripts,
	Load:     []string{"/usr/bin/php", lang.LoaderDir + "/load.php"},
	Call:     []string{"/usr/bin/php", lang.LoaderDir + "/call.php"},
	Force:    [2]string{"((%s) && false)", "((%s) || true)"},
	Lines:    lang.Lines{Setup: "php-lines.sh"},
	Tests:    "php-tests.sh",
}
