package scout

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/check"
	"lilygate/internal/check/parsed"
	"lilygate/internal/lang"
	"lilygate/internal/lang/golang"
	"lilygate/internal/lang/python"
	"lilygate/internal/lang/rust"
	"lilygate/internal/lang/syntax"
	"lilygate/internal/model/change"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/recipe"
	"lilygate/internal/run/sandbox"
)

const (
	// A language has at most maxGenerated harnesses written for it, and maxAdopted of upstream's.
	maxGenerated, maxAdopted = 4, 3
	// maxOutlined is how many bytes of each version are parsed for their functions, and maxTestsRead for samples.
	maxOutlined, maxTestsRead = 2 << 20, 256 << 10
	// maxTexts is how many of the tests' literals are seeds, and maxText the size of one.
	maxTexts, maxText = 60, 2 << 10
)

var fuzzers = []lang.Fuzzer{python.Fuzzer, golang.Fuzzer, rust.Fuzzer}

// Toolchains returns those of the languages that are fuzzed, besides C and C++.
func Toolchains() (all []recipe.Toolchain) {
	for _, f := range fuzzers {
		all = append(all, f.Toolchain)
	}
	return all
}

func fuzzerOf(file string) lang.Fuzzer {
	if i := slices.IndexFunc(fuzzers, func(f lang.Fuzzer) bool { return f.Suffix == path.Ext(file) }); i >= 0 {
		return fuzzers[i]
	}
	return lang.Fuzzer{}
}

// Respell writes the constants of some lines as C does, whatever their language.
func Respell(texts map[change.Line]string) map[change.Line]string {
	for line, text := range texts {
		if respell := fuzzerOf(line.File).Respell; respell != nil {
			texts[line] = respell(text)
		}
	}
	return texts
}

// Proposal holds targets in Python, Go and Rust that have not been tried.
type Proposal struct {
	Targets []recipe.Target
	// Bodies has the lines of NEW's changed functions, and of their callers. A target that runs none of them is unfit.
	Bodies change.Change
}

// Propose writes harnesses for the changed functions, and finds OLD's own. All that is in them is taken from OLD.
func Propose(ctx context.Context, b check.Builds) (Proposal, error) {
	p := Proposal{Bodies: change.Change{Tree: b.Change.Tree, Ranges: map[string][]change.Range{}}}
	changed := slices.Sorted(maps.Keys(b.Change.Ranges))
	for _, f := range fuzzers {
		if slices.ContainsFunc(changed, func(name string) bool { return path.Ext(name) == f.Suffix && !isTest.MatchString(name) }) {
			if err := (&proposing{Builds: b, Fuzzer: f}).addTo(ctx, &p); err != nil {
				return p, err
			}
		}
	}
	return p, nil
}

var isTest = regexp.MustCompile(`(^|/)(tests?|testdata|benches|examples?)/|(^|/)(test_[^/]*|conftest\.py|tests?\.\w+)$|_tests?\.\w+$`)

// proposing is the work on one language.
type proposing struct {
	check.Builds
	lang.Fuzzer
	// installed says where OLD has each file of its tree.
	installed map[string]string
}

func (p *proposing) addTo(ctx context.Context, proposal *Proposal) error {
	var shipped [2]map[string]string
	for i, s := range []*check.Side{p.New, p.Old} {
		sources, err := s.Builder.Sources(ctx, s.Installation, p.Suffix)
		if err != nil {
			return err
		}
		shipped[i] = map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(sources)) {
			if !isTest.MatchString(sources[name]) && p.Unit(name) != "" {
				shipped[i][sources[name]] = name
			}
		}
	}
	p.installed = shipped[1]
	entries, err := p.findEntries(ctx, slices.Sorted(maps.Keys(shipped[0])))
	if err != nil || len(entries.bodies) == 0 {
		return err
	}
	maps.Copy(proposal.Bodies.Ranges, entries.bodies)
	targets, err := p.targets(ctx, entries.calls)
	proposal.Targets = append(proposal.Targets, targets...)
	return err
}

func (p *proposing) outlines(ctx context.Context, s *check.Side, files []string, budget int) (map[string]syntax.Outline, error) {
	return parsed.Outlines(ctx, p.Workshop.Sandbox, p.New.Builder.Base, s.Tree, p.Language, files, budget)
}

// findEntries reads the changed files, and the others only if a changed function cannot be called from those.
func (p *proposing) findEntries(ctx context.Context, files []string) (found entries, err error) {
	changed := slices.DeleteFunc(slices.Clone(files), func(name string) bool { return p.Change.Ranges[name] == nil })
	if len(changed) == 0 {
		return found, nil
	}
	others := slices.DeleteFunc(files, func(name string) bool { return p.Change.Ranges[name] != nil })
	isFar := func(name string) int {
		return -min(0, slices.IndexFunc(changed, func(c string) bool { return path.Dir(c) == path.Dir(name) }))
	}
	slices.SortStableFunc(others, func(a, b string) int { return isFar(a) - isFar(b) })
	newer, older := map[string]syntax.Outline{}, map[string]syntax.Outline{}
	for _, some := range [][]string{changed, others} {
		read, err := p.outlines(ctx, p.New, some, maxOutlined)
		if err != nil {
			return found, err
		}
		maps.Copy(newer, read)
		if some = slices.DeleteFunc(slices.Clone(some), func(name string) bool { return p.installed[name] == "" }); len(older) == 0 {
			read, err = p.outlines(ctx, p.Old, some, maxOutlined)
		}
		for _, name := range some { // An unchanged file is the same in both.
			older[name] = read[name]
		}
		if found = entriesOf(p.Fuzzer, p.Change, older, newer); err != nil || !found.lacking || len(others) == 0 {
			return found, err
		}
	}
	return found, nil
}

// targets has one for each of the units with the most calls, and then upstream's.
func (p *proposing) targets(ctx context.Context, calls []entry) (targets []recipe.Target, err error) {
	byUnit, names := map[string][]entry{}, []string(nil)
	for _, e := range calls {
		unit := p.Unit(p.installed[e.file])
		byUnit[unit], names = append(byUnit[unit], e), append(names, e.name)
	}
	spec := sandbox.Spec{
		Root: p.Old.Builder.Base.Layers, Mounts: []sandbox.Mount{{Layer: p.Old.Tree, At: sourceMount}}, Limits: sandbox.Limits{Time: surveyTime},
	}
	had, err := gatherer.Call(ctx, p.Workshop.Sandbox, spec, gathering{Suffix: p.Suffix, Installed: p.installed, Names: names})
	if err != nil || len(calls)+len(had.Harnesses) == 0 {
		return nil, err
	}
	tests, err := p.outlines(ctx, p.Old, had.Tests, maxTestsRead)
	if err != nil {
		return nil, err
	}
	units := slices.SortedFunc(maps.Keys(byUnit), func(a, b string) int { return cmp.Or(len(byUnit[b])-len(byUnit[a]), cmp.Compare(a, b)) })
	for _, unit := range units[:min(len(units), maxGenerated)] {
		var made []string
		for _, e := range byUnit[unit][:min(len(byUnit[unit]), maxCalls)] {
			made = append(made, e.call)
		}
		targets = append(targets, recipe.Target{Name: unit, Files: p.Generate(p.installed[byUnit[unit][0].file], made)})
	}
	targets = append(targets, had.Harnesses...)
	samples := slices.Concat(words(), textsOf(tests), had.Samples)
	for i := range targets {
		t := &targets[i]
		// The name outlasts a change of the calls, so that the corpus is inherited.
		t.Name = strings.ToLower(string(p.Language)) + "-" + plain(t.Name[max(0, len(t.Name)-maxStem):])
		t.Harness, t.Rough, t.Seeds = "harness"+p.Suffix, true, corpus.Distinct(slices.Concat(samples, spread(t.Seeds, maxTexts)))
	}
	return targets, nil
}

// maxStem is how much of the end of a unit's name goes into a target's.
const maxStem = 48

// words has one of each length that a key may have, since the fuzzer finds a key by writing it over one.
func words() (all [][]byte) {
	const shortest, letters = 4, "abcdefghijklmnopqrstuvwxyzABCDEF"
	for length := shortest; length <= len(letters); length++ {
		all = append(all, []byte(letters[:length]))
	}
	return all
}

func textsOf(outlines map[string]syntax.Outline) (texts [][]byte) {
	for _, name := range slices.Sorted(maps.Keys(outlines)) {
		for _, text := range outlines[name].Texts {
			if text != "" && len(text) <= maxText {
				texts = append(texts, []byte(text))
			}
		}
	}
	return spread(corpus.Distinct(texts), maxTexts)
}

type gathering struct {
	Suffix    string
	Installed map[string]string
	// Names are those of the functions that will be called.
	Names []string
}

// gathered is what a source tree has for fuzzing.
type gathered struct {
	Harnesses []recipe.Target
	// Tests names the files that may call those functions.
	Tests   []string
	Samples [][]byte
}

var gatherer = sandbox.Jailed("gather", func(g gathering) (gathered, error) {
	source := tree{root: treeDir}
	err := fs.WalkDir(os.DirFS(treeDir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasPrefix(name, ".") {
			source.files = append(source.files, name)
		}
		return nil
	})
	return source.gather(g), err
})

func (t tree) gather(g gathering) (found gathered) {
	const maxData = 20
	f, neighbours := fuzzerOf(g.Suffix), map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(g.Installed)) {
		neighbours[path.Dir(name)] = g.Installed[name]
	}
	isOther := func(name string) bool {
		return path.Ext(name) != g.Suffix || !isTest.MatchString(name) && !fuzzWords.MatchString(name)
	}
	for _, name := range spread(slices.DeleteFunc(slices.Clone(t.files), isOther), maxFilesRead) {
		content := t.read(name, maxTextSize)
		if slices.ContainsFunc(g.Names, func(called string) bool { return strings.Contains(string(content), called) }) {
			found.Tests = append(found.Tests, name)
		}
		files, stem := f.Adopt(content, neighbours[path.Dir(name)]), strings.TrimSuffix(path.Base(name), g.Suffix)
		if files == nil || len(found.Harnesses) == maxAdopted {
			continue
		}
		for _, other := range t.files {
			isCompanion := path.Dir(other) == path.Dir(name) && other != name && path.Ext(other) == g.Suffix && fuzzWords.MatchString(other)
			if base := path.Base(other); isCompanion && recipe.IsPlain(base) && files[base] == nil && len(files) < maxCompanions {
				files[base] = t.read(other, maxTextSize)
			}
		}
		found.Harnesses = append(found.Harnesses, recipe.Target{
			Name: strings.TrimSuffix(name, g.Suffix), Files: files, Internal: true, Seeds: t.corpus(name, stem), Dictionary: t.dictionary(name, stem),
		})
	}
	data := tree{root: t.root, files: slices.DeleteFunc(slices.Clone(t.files), func(name string) bool {
		return path.Ext(name) == g.Suffix || !isTest.MatchString(name)
	})}.dataFiles()
	found.Samples = slices.DeleteFunc(data[:min(len(data), maxData)], func(sample []byte) bool { return len(sample) > 4*maxText })
	return found
}
