package rust

import (
	"path"

	"github.com/pelletier/go-toml/v2"
)

// Manifest is the name of a crate's.
const Manifest = "Cargo.toml"

// BuildScripts returns the paths of those that a file names, if it is a manifest. Each is Rust, whatever it is called.
func BuildScripts(name string, data []byte) (scripts []string) {
	var manifest struct{ Package, Project struct{ Build any } }
	if path.Base(name) != Manifest || toml.Unmarshal(data, &manifest) != nil {
		return nil
	}
	for _, build := range []any{manifest.Package.Build, manifest.Project.Build} {
		several, _ := build.([]any)
		for _, one := range append(several, build) {
			if script, isPath := one.(string); isPath && path.IsAbs(script) {
				scripts = append(scripts, path.Clean(script))
			} else if isPath {
				scripts = append(scripts, path.Join(path.Dir(name), script))
			}
		}
	}
	return scripts
}
