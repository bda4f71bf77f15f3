package vet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lilygate/internal/debian/source"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/recipe"
	"lilygate/internal/state/corpusdir"
	"lilygate/internal/state/statedir"
	"lilygate/internal/state/store"
)

// StoredCorpora returns the accepted corpora of a source's version, or if that
// is empty of its highest version that has any.
func StoredCorpora(s *statedir.State, name, version string) (corpus.Label, corpus.Set, error) {
	labels, err := s.Store.Labels()
	if err != nil {
		return corpus.Label{}, nil, err
	}
	labels = slices.DeleteFunc(labels, func(l corpus.Label) bool {
		return !l.Accepted || l.Source != name || version != "" && source.Compare(l.Version, version) != 0
	})
	if len(labels) == 0 {
		return corpus.Label{}, nil, operandErrorf("no accepted corpus of %.100q is stored; lilygate corpus list shows those that are", strings.TrimSpace(name+" "+version))
	}
	label := slices.MaxFunc(labels, corpus.Label.Compare)
	set, err := s.Store.Corpora(label.Digest)
	return label, set, err
}

// Export writes each corpus to dir, as TARGET/ or as TARGET_seed_corpus.zip.
func Export(set corpus.Set, dir string, zipped bool) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for target, c := range set {
		if !zipped {
			if err := corpusdir.Write(filepath.Join(dir, target), c.Inputs()); err != nil {
				return err
			}
			continue
		}
		file, err := os.Create(filepath.Join(dir, target+corpusdir.ZipSuffix))
		if err != nil {
			return err
		}
		if err := errors.Join(corpusdir.WriteZip(file, c.Inputs()), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Imported says what came of an import, for one target.
type Imported struct {
	Target string `json:"target"`
	Added  int    `json:"added"`
	// Skipped counts the files that are empty, or too large for the fuzzer.
	Skipped int `json:"skipped"`
	Inputs  int `json:"inputs"`
}

// Import adds the inputs at location to a release's corpora. They become part of
// what is standard for its successors. With no recipe, they are for the targets that were found.
func (r *Reader) Import(pkg source.Package, rec recipe.Recipe, target, location string) ([]Imported, error) {
	stored, err := r.Store.Corpora(pkg.Digest())
	if err != nil {
		return nil, err
	}
	if rec.Source == "" {
		if rec.Source = pkg.Name; len(stored) == 0 {
			return nil, operandErrorf("there is no recipe for %s, and no target has been found in it to take the inputs; vet it first", pkg)
		}
		for _, name := range slices.Sorted(maps.Keys(stored)) {
			rec.Targets = append(rec.Targets, recipe.Target{Name: name})
		}
	}
	places, err := placesOf(rec, target, location)
	if err != nil {
		return nil, err
	}
	var results []Imported
	grown := corpus.Set{}
	for _, t := range rec.Targets {
		if places[t.Name] == "" {
			continue
		}
		inputs, skipped, err := corpusdir.Read(places[t.Name])
		if err == nil && len(inputs) == 0 {
			err = fmt.Errorf("%s holds no input of 1 to %d bytes", places[t.Name], corpus.MaxInputSize)
		}
		if err != nil {
			return nil, &OperandError{Err: err}
		}
		grown[t.Name] = stored[t.Name].With(inputs)
		total := len(grown[t.Name].Entries)
		results = append(results, Imported{Target: t.Name, Added: total - len(stored[t.Name].Entries), Skipped: skipped, Inputs: total})
	}
	if err = r.Store.PutCorpora(pkg, grown); errors.Is(err, store.ErrDistrusted) {
		return nil, operandErrorf("%v; accept it first, or import into the last trusted release", err)
	}
	return results, err
}

// placesOf finds each target's inputs: in what Export wrote, or else all of
// location is for the one target that is meant.
func placesOf(rec recipe.Recipe, target, location string) (map[string]string, error) {
	var names []string
	places := map[string]string{}
	for _, t := range rec.Targets {
		names = append(names, t.Name)
		if target != "" && target != t.Name {
			continue
		}
		if filepath.Base(location) == t.Name+corpusdir.ZipSuffix {
			places[t.Name] = location
		}
		if info, err := os.Stat(filepath.Join(location, t.Name)); err == nil && info.IsDir() {
			places[t.Name] = filepath.Join(location, t.Name)
		} else if _, err := os.Stat(filepath.Join(location, t.Name+corpusdir.ZipSuffix)); err == nil {
			places[t.Name] = filepath.Join(location, t.Name+corpusdir.ZipSuffix)
		}
	}
	if len(names) == 1 {
		target = cmp.Or(target, names[0])
	}
	if len(places) > 0 {
		return places, nil
	}
	if !slices.Contains(names, target) {
		return nil, operandErrorf("name one of the targets of %s with --target: %s", rec.Source, strings.Join(names, ", "))
	}
	return map[string]string{target: location}, nil
}
