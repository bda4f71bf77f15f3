package rust

import (
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBuildScripts(t *testing.T) {
	for manifest, want := range map[string][]string{
		"[package]\nbuild = 'src/cfg.rs'":       {"/a/b/src/cfg.rs"},
		"package.build = '../notes.txt'":        {"/a/notes.txt"},
		"[project]\nbuild = ['x.rs', '/y.rs']":  {"/a/b/x.rs", "/y.rs"},
		"[package]\nbuild = false":              nil,
		"[package.metadata]\nbuild = 'make.rs'": nil,
		"[package":                              nil,
	} {
		assert.Equal(t, want, BuildScripts("/a/b/Cargo.toml", []byte(manifest)), manifest)
		assert.Empty(t, BuildScripts("/a/b/other.toml", []byte(manifest)))
	}
}

func FuzzBuildScripts(f *testing.F) {
	f.Add([]byte("[package]\nbuild = ['a.rs', '../b']"))
	f.Fuzz(func(t *testing.T, manifest []byte) {
		for _, script := range BuildScripts("/a/Cargo.toml", manifest) {
			assert.True(t, path.IsAbs(script))
		}
	})
}
