package recipedir

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"lilygate/internal/model/recipe"

	"github.com/pelletier/go-toml/v2"
)

// Write saves a recipe as a new directory, which [Load] reads back.
func Write(dir string, r recipe.Recipe) error {
	files, err := filesOf(r)
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	for name, content := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, content, 0o644)); err != nil {
			return errors.Join(err, os.RemoveAll(dir))
		}
	}
	return nil
}

func filesOf(r recipe.Recipe) (_ map[string][]byte, err error) {
	files := map[string][]byte{}
	put := func(name string, content []byte) string {
		if len(content) == 0 {
			return ""
		}
		if other, taken := files[name]; taken && !bytes.Equal(other, content) {
			err = fmt.Errorf("two targets have different files called %.80q, so they cannot share a directory", name)
		} else if !filepath.IsLocal(name) {
			err = fmt.Errorf("%.80q cannot name a recipe's file", name)
		}
		files[name] = content
		return name
	}
	m := manifest{
		Source: r.Source, Also: r.Also, Packages: r.Packages, Trim: r.Trim, Depends: r.Depends,
		Tests: r.Tests, Ensemble: r.Ensemble,
		Build: put("build.sh", r.Script), Setup: put("setup.sh", r.Setup),
		Tree: manifestTree{Tree: r.Tree, Build: put("tree.sh", r.Tree.Script)},
	}
	for _, t := range r.Targets {
		written := manifestTarget{
			Name: t.Name, Harness: t.Harness, PkgConfig: t.PkgConfig, CFlags: t.CFlags, Libs: t.Libs, Command: t.Command,
			Interpreter: t.Interpreter, Internal: t.Internal, Rough: t.Rough, Feeding: t.Feeding,
			Dictionary: put(t.Name+".dict", recipe.FormatDictionary(t.Dictionary)),
		}
		for _, name := range slices.Sorted(maps.Keys(t.Files)) {
			if put(name, t.Files[name]) != "" && name != t.Harness && recipe.IsSource(name) {
				written.Sources = append(written.Sources, name)
			}
		}
		for i, seed := range t.Seeds {
			if name := put(fmt.Sprintf("seeds/%s/%04d", t.Name, i), seed); name != "" {
				written.Seeds = path.Dir(name)
			}
		}
		m.Targets = append(m.Targets, written)
	}
	if err == nil {
		files[ManifestName], err = toml.Marshal(m)
	}
	return files, err
}
