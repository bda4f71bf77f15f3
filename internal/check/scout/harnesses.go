package scout

import (
	"archive/zip"
	"bytes"
	"context"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"lilygate/internal/lang/literal"
	"lilygate/internal/model/recipe"
	"lilygate/internal/run/build"
)

const (
	maxHarnesses = 12
	// maxCompanions is how many headers and other sources go with a harness.
	maxCompanions = 24
	maxCorpusSize = 64 << 20
)

var (
	entryPoint = regexp.MustCompile(`LLVMFuzzerTestOneInput\s*\([^;{]*\)\s*(try\s*)?\{`)
	hasMain    = regexp.MustCompile(`\bmain\s*\(`)
	corpusDir  = regexp.MustCompile(`(?i)corp|seed|[._/-]in/|input`)
	fuzzWords  = regexp.MustCompile(`(?i)[_-]?(oss)?[_-]?fuzz(er|ing)?[_-]?`)
)

// harnesses finds those that upstream wrote, by OSS-Fuzz's conventions.
func (t tree) harnesses() (found []recipe.Target) {
	sources := slices.DeleteFunc(slices.Clone(t.files), func(name string) bool { return !literal.IsSource(name) })
	for _, name := range sources {
		content := t.read(name, maxTextSize)
		if len(found) == maxHarnesses || !bytes.Contains(content, []byte("LLVMFuzzer")) || !entryPoint.Match(content) {
			continue
		}
		stem, extension := strings.TrimSuffix(path.Base(name), path.Ext(name)), ".cc"
		if path.Ext(name) == ".c" {
			extension = ".c"
		}
		target := recipe.Target{
			Name: stem, Harness: plain(stem) + extension, Internal: true, Files: t.companions(path.Dir(name)),
			CFlags: []string{"-iquote", path.Join(build.SourceDir, path.Dir(name)), "-DHAVE_CONFIG_H"},
			Seeds:  t.corpus(name, stem), Dictionary: t.dictionary(name, stem),
		}
		target.Files[target.Harness] = content
		found = append(found, target)
	}
	return found
}

// companions returns the headers and the other sources of a folder that is given over to fuzzing.
func (t tree) companions(dir string) map[string][]byte {
	files := map[string][]byte{}
	for _, name := range t.files {
		base := path.Base(name)
		if path.Dir(name) != dir || !fuzzWords.MatchString(name) || len(files) == maxCompanions || !recipe.IsHeader(base) && !recipe.IsSource(base) {
			continue
		}
		if content := t.read(name, maxTextSize); len(content) > 0 && !entryPoint.Match(content) && (recipe.IsHeader(base) || !hasMain.Match(content)) {
			files[base] = content
		}
	}
	return files
}

// nearby returns the files that are wanted, and are named for a harness or, failing that, lie beside it.
func (t tree) nearby(harness, stem string, wanted func(name string) bool) []string {
	var named, beside []string
	subject := fuzzWords.ReplaceAllString(stem, "")
	for _, name := range t.files {
		switch {
		case !wanted(name):
		case strings.Contains(name, stem) || subject != "" && strings.Contains(name, subject):
			named = append(named, name)
		case strings.HasPrefix(name, strings.TrimPrefix(path.Dir(harness)+"/", "./")):
			beside = append(beside, name)
		}
	}
	if len(named) > 0 {
		return named
	}
	return beside
}

func (t tree) corpus(harness, stem string) (seeds [][]byte) {
	names := t.nearby(harness, stem, func(name string) bool { return corpusDir.MatchString(name) && !notData.MatchString(name) })
	for _, name := range spread(names, maxSeeds) {
		if path.Ext(name) == ".zip" {
			seeds = append(seeds, unzip(t.read(name, maxCorpusSize))...)
		} else {
			seeds = append(seeds, t.read(name, maxSampleSize))
		}
		seeds = spread(seeds, 2*maxSeeds)
	}
	return slices.DeleteFunc(seeds, func(seed []byte) bool { return len(seed) == 0 })
}

func unzip(archive []byte) (contents [][]byte) {
	reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil
	}
	for _, file := range spread(reader.File, maxSeeds) {
		if opened, err := file.Open(); err == nil {
			content, _ := io.ReadAll(io.LimitReader(opened, maxSampleSize))
			contents = append(contents, content)
		}
	}
	return contents
}

func (t tree) dictionary(harness, stem string) (tokens [][]byte) {
	for _, name := range spread(t.nearby(harness, stem, func(name string) bool { return path.Ext(name) == ".dict" }), maxCompanions) {
		some, _ := recipe.ParseDictionary(t.read(name, maxTextSize)) // A broken one gives none.
		tokens = append(tokens, some...)
	}
	return spread(tokens, 2*maxTokens)
}

func (s *Scout) harnesses(ctx context.Context) (found []Candidate, err error) {
	for _, target := range s.survey.Harnesses {
		// What is installed comes first, so that it is the shipped library that is judged.
		for _, l := range s.survey.Libraries {
			target.Libs = append(target.Libs, l.Link)
		}
		err := s.try(ctx, target, lookTime/time.Duration(len(s.survey.Harnesses)), func(t *trial) {
			anyway := len(t.add(nil).Lines)
			if seeds, lines := t.sift(slices.Concat(target.Seeds, s.survey.Samples)); lines > 0 {
				found = append(found, s.candidate(target.Name, target, seeds, anyway+lines, slices.Concat(target.Seeds, s.survey.Samples)...))
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}
