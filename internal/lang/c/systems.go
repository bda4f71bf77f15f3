package c

import (
	_ "embed"
	"path"
	"slices"
	"strings"

	"lilygate/internal/tomlfile"
)

//go:embed systems.toml
var systemsText string

var systems = loadSystems()

func loadSystems() (lists struct{ foreign, native, processors, sizes, ports []string }) {
	file := tomlfile.Embedded[struct{ Foreign, Native, Processors, Sizes, Ports string }](systemsText)
	lists.foreign, lists.native = strings.Fields(file.Foreign), strings.Fields(file.Native)
	lists.processors, lists.sizes = strings.Fields(file.Processors), strings.Fields(file.Sizes)
	lists.ports = strings.Fields(file.Ports)
	return lists
}

func namesProcessor(macro string) bool {
	for part := range strings.SplitSeq(strings.ToLower(macro), "_") {
		if slices.Contains(systems.processors, part) || slices.Contains(systems.processors, strings.TrimRight(part, "0123456789")) {
			return true
		}
	}
	return slices.ContainsFunc(systems.sizes, func(size string) bool { return strings.Contains(macro, size) })
}

// IsPort reports whether a path is named as another system's port is: win32/io.c, or io_win32.c. The name is the
// package's own word, so it excuses only a file that no build has compiled.
func IsPort(name string) bool {
	folders := strings.Split(strings.ToLower(name), "/")
	file := folders[len(folders)-1]
	parts := strings.FieldsFunc(strings.TrimSuffix(file, path.Ext(file)), func(r rune) bool { return r == '_' || r == '-' })
	folders = append(folders[:len(folders)-1], parts[max(len(parts)-1, 0):]...)
	return slices.ContainsFunc(folders, func(part string) bool { return slices.Contains(systems.ports, part) })
}
