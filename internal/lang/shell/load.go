package shell

import (
	"embed"
	"regexp"

	"lilygate/internal/lang"
)

//go:embed load.sh call.sh lines.sh shell-lines.sh
var loadScripts embed.FS

// Loader sources the files that shells read by themselves, and the libraries of scripts.
var Loader = lang.Loader{
	Language:     lang.Shell,
	Modules:      regexp.MustCompile(`\.(sh|bash)$|^/etc/(profile\.d|default|bash_completion\.d)/|^/usr/share/bash-completion/`),
	Library:      regexp.MustCompile(`^/etc/(profile\.d|default|bash_completion\.d)/|^/usr/share/bash-completion/`),
	Scripts:      loadScripts,
	Load:         []string{"/bin/bash", lang.LoaderDir + "/load.sh"},
	Call:         []string{"/bin/bash", lang.LoaderDir + "/call.sh"},
	Force:        [2]string{"{ %s; false; }", "{ %s; true; }"},
	ForcePattern: [2]string{"/dev/null/%.0s", "*%.0s"},
	Definitions:  definitions,
	Lines:        lang.Lines{Setup: "shell-lines.sh", Env: []string{"BASH_ENV=" + lang.LoaderDir + "/lines.sh"}},
}
