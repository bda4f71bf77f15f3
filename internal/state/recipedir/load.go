package recipedir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lilygate/internal/model/recipe"
	"lilygate/internal/tomlfile"
)

// Load reads the recipe in the directory dir.
func Load(dir string) (recipe.Recipe, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return recipe.Recipe{}, fmt.Errorf("find the recipe's directory: %w", err)
	}
	return LoadFS(os.DirFS(dir), dir)
}

// LoadFS reads the recipe at the top of a file system. origin names that in messages.
func LoadFS(fsys fs.FS, origin string) (recipe.Recipe, error) {
	name := filepath.Join(origin, ManifestName)
	data, err := tomlfile.ReadFile(fsys, ManifestName, tomlfile.MaxSize)
	if err != nil {
		return recipe.Recipe{}, fmt.Errorf("%s: %w; a recipe is a directory with a %s in it", name, err, ManifestName)
	}
	var m manifest
	at, err := tomlfile.Decode(name, data, &m)
	if err != nil {
		return recipe.Recipe{}, err
	}
	if err := tomlfile.Join(m.check(at)); err != nil {
		return recipe.Recipe{}, err
	}

	r := recipe.Recipe{
		Source: m.Source, Also: orNil(m.Also), Packages: orNil(m.Packages), Depends: orNil(m.Depends), Origin: origin,
		Tests: m.Tests, Ensemble: m.Ensemble,
		Trim: recipe.Trim{Profiles: orNil(m.Profiles), ArchOnly: m.ArchOnly, ScriptDepends: orNil(m.ScriptDepends)},
	}
	files := directory{fsys: fsys}
	r.Tree = recipe.Tree{Names: orNil(m.Tree.Names), Depends: orNil(m.Tree.Depends), Options: orNil(m.Tree.Options)}
	if r.Tree.Script, err = files.script(m.Tree.Build); err != nil {
		return recipe.Recipe{}, at.At("tree").At("build").Errorf("%w", err)
	}
	if r.Setup, err = files.script(m.Setup); err != nil {
		return recipe.Recipe{}, at.At("setup").Errorf("%w", err)
	}
	if r.Script, err = files.script(m.Build); err != nil {
		return recipe.Recipe{}, at.At("build").Errorf("%w", err)
	}
	for i, given := range m.Targets {
		target, err := files.target(at.At("target").Item(i), given)
		if err != nil {
			return recipe.Recipe{}, err
		}
		r.Targets = append(r.Targets, target)
	}
	return r, nil
}

// orNil makes an empty list equal to one that has been through JSON.
func orNil(list []string) []string {
	if len(list) == 0 {
		return nil
	}
	return list
}

// directory reads one recipe's files, within the limits.
type directory struct {
	fsys fs.FS
	size int
}

func (f *directory) target(at tomlfile.Place, given manifestTarget) (recipe.Target, error) {
	target := recipe.Target{
		Name: given.Name, Harness: given.Harness, Command: orNil(given.Command), Feeding: given.Feeding,
		PkgConfig: orNil(given.PkgConfig), CFlags: orNil(given.CFlags), Libs: orNil(given.Libs),
		Interpreter: given.Interpreter, Internal: given.Internal, Rough: given.Rough,
	}
	// A runtime makes everyday calls of its own accord.
	target.Rough = target.Rough || target.HasToolchain()
	var err error
	if given.Harness != "" {
		if target.Files, err = f.sources(append([]string{given.Harness}, given.Sources...)); err != nil {
			return recipe.Target{}, at.At("harness").Errorf("%w", err)
		}
	}
	if given.Seeds != "" {
		if target.Seeds, err = f.seeds(given.Seeds); err != nil {
			return recipe.Target{}, at.At("seeds").Errorf("%w", err)
		}
	}
	if given.Dictionary != "" {
		if target.Dictionary, err = f.dictionary(given.Dictionary); err != nil {
			return recipe.Target{}, at.At("dictionary").Errorf("%w", err)
		}
	}
	return target, nil
}

func (f *directory) sources(names []string) (map[string][]byte, error) {
	entries, err := list(f.fsys, ".", MaxFiles)
	if err != nil {
		return nil, fmt.Errorf("the recipe's directory: %w", err)
	}
	for _, entry := range entries {
		if recipe.HasHeaderSuffix(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	files := map[string][]byte{}
	for _, name := range names {
		if files[name], err = f.read(name, MaxTextSize); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// seeds reads the files under dir. Empty ones are left out, as AFL++ does.
func (f *directory) seeds(dir string) ([][]byte, error) {
	var seeds [][]byte
	count := 0
	for pending := []string{dir}; len(pending) > 0; pending = pending[1:] {
		entries, err := list(f.fsys, pending[0], MaxFiles)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", pending[0], err)
		}
		if count += len(entries); count > MaxFiles {
			return nil, fmt.Errorf("%s: more than the limit of %d entries; remove some", dir, MaxFiles)
		}
		for _, entry := range entries {
			name := path.Join(pending[0], entry.Name())
			if entry.IsDir() {
				pending = append(pending, name)
				continue
			}
			seed, err := f.read(name, MaxSeedSize)
			if err != nil {
				return nil, err
			}
			if len(seed) > 0 {
				seeds = append(seeds, seed)
			}
		}
	}
	if len(seeds) == 0 {
		return nil, fmt.Errorf("%s holds no seed; add a sample input, or remove the key", dir)
	}
	return seeds, nil
}

func (f *directory) dictionary(name string) ([][]byte, error) {
	data, err := f.read(name, MaxTextSize)
	if err != nil {
		return nil, err
	}
	tokens, err := recipe.ParseDictionary(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(tokens) == 0 {
		return nil, fmt.Errorf("%s holds no token; add one, or remove the key", name)
	}
	return tokens, nil
}

// script undoes what an editor may have done to a file, which bash would choke on.
func (f *directory) script(name string) ([]byte, error) {
	if name == "" {
		return nil, nil
	}
	data, err := f.read(name, MaxTextSize)
	if err != nil {
		return nil, err
	}
	if data, err = tomlfile.Text(data); err == nil && len(data) == 0 {
		err = errors.New("it is empty; remove the key")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}

func (f *directory) read(name string, limit int) ([]byte, error) {
	data, err := tomlfile.ReadFile(f.fsys, name, limit)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if f.size += len(data); f.size > MaxRecipeSize {
		return nil, fmt.Errorf("%s takes the recipe over the limit of %d bytes; minimize the seeds with afl-cmin",
			name, MaxRecipeSize)
	}
	return data, nil
}

// list returns a directory's entries by name, without the hidden ones that
// git, editors and file managers leave.
func list(fsys fs.FS, dir string, limit int) ([]fs.DirEntry, error) {
	// Opening a named pipe would block, so look first.
	info, err := fs.Stat(fsys, dir)
	if err != nil {
		return nil, tomlfile.Cause(err)
	}
	if !info.IsDir() {
		return nil, errors.New("not a directory")
	}
	file, err := fsys.Open(dir)
	if err != nil {
		return nil, tomlfile.Cause(err)
	}
	defer file.Close()
	reader, ok := file.(fs.ReadDirFile)
	if !ok {
		return nil, errors.New("cannot be listed")
	}
	entries, err := reader.ReadDir(limit + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, tomlfile.Cause(err)
	}
	if len(entries) > limit {
		return nil, fmt.Errorf("more than the limit of %d entries; remove some", limit)
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), ".") })
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}
