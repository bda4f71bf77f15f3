package scout

import (
	"cmp"
	"embed"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/lang/literal"
	"lilygate/internal/model/corpus"
)

const (
	maxSampleSize = 64 << 10
	// maxSamples is how many are taken from each of the tests' runs, files and strings.
	maxSamples = 100
	maxTokens  = 300
	// maxFilesRead bounds the files that are read for any one purpose.
	maxFilesRead = 5000
)

//go:embed samples
var commonSamples embed.FS

var (
	testPlace = regexp.MustCompile(`(?i)(^|/|[_-])(t/|test|check|regress|example|sample|demo|data|corp|seed|fuzz|fixture)`)
	// notData matches what builds or describes a package.
	notData    = regexp.MustCompile(`(?i)(^|/)(\.|makefile|cmakelists|readme|license|copying|changelog|news$|authors|install$|configure|config\.(sub|guess)|depcomp|missing$|compile$|install-sh|test-driver)|\.(c|cc|cpp|cxx|h|hh|hpp|am|ac|in|m4|mk|cmake|build|po|pot|gmo|[1-9]|vcx?proj|sln|bat)$|^debian/[^t]`)
	comparison = regexp.MustCompile(`cmp|==|strstr|\{ *"`)
)

func embedded(folder embed.FS) (contents [][]byte) {
	names, _ := fs.Glob(folder, "*/*")
	for _, name := range names {
		content, _ := folder.ReadFile(name)
		contents = append(contents, content)
	}
	return contents
}

// samples returns inputs that the package may understand. The first few are of as many kinds as can be.
func (t tree) samples(starts []start) [][]byte {
	var given [][]byte
	for _, s := range starts {
		for _, position := range slices.Sorted(maps.Keys(s.Files)) {
			given = append(given, s.Files[position])
		}
	}
	given = slices.DeleteFunc(corpus.Distinct(given), func(sample []byte) bool { return len(sample) == 0 || len(sample) > maxSampleSize })
	return corpus.Distinct(interleave(spread(given, maxSamples), t.dataFiles(), embedded(commonSamples), t.testStrings()))
}

// dataFiles takes in turn from the files of each extension, those of the tests first.
func (t tree) dataFiles() [][]byte {
	var tested, others [][][]byte
	kinds := map[string][]string{}
	for _, name := range t.files {
		if !notData.MatchString(name) {
			kind := path.Ext(name)
			if testPlace.MatchString(name) {
				kind = "test" + kind
			}
			kinds[kind] = append(kinds[kind], name)
		}
	}
	commonest := func(a, b string) int { return cmp.Or(len(kinds[b])-len(kinds[a]), cmp.Compare(a, b)) }
	order := slices.SortedFunc(maps.Keys(kinds), commonest)
	for _, kind := range order[:min(len(order), maxSamples)] {
		var contents [][]byte
		for _, name := range spread(kinds[kind], maxSamples/2) {
			if content := t.read(name, maxSampleSize); len(content) > 0 {
				contents = append(contents, content)
			}
		}
		slices.SortStableFunc(contents, func(a, b []byte) int { return len(a) - len(b) })
		if strings.HasPrefix(kind, "test") {
			tested = append(tested, contents)
		} else {
			others = append(others, contents[:min(len(contents), 2)])
		}
	}
	files := append(interleave(tested...), interleave(others...)...)
	return files[:min(len(files), maxSamples)]
}

// testStrings returns strings of the tests' own sources, where a library's inputs often are.
func (t tree) testStrings() (samples [][]byte) {
	t.eachString(true, func(text, _ string) {
		if len(text) > 2 && !strings.Contains(text, "%") {
			samples = append(samples, []byte(text))
		}
	})
	return spread(corpus.Distinct(samples), maxSamples)
}

// tokens returns the short strings that the code compares something with, or lists in a table: some for a dictionary, and all of them.
func (t tree) tokens() (tokens [][]byte, all map[string]bool) {
	const longest = 32
	all = map[string]bool{}
	t.eachString(false, func(text, line string) {
		if len(text) > 1 && len(text) <= longest && strings.Count(text, " ") < 2 && !strings.Contains(text, "%") && comparison.MatchString(line) {
			tokens, all[text] = append(tokens, []byte(text)), true
		}
	})
	return spread(corpus.Distinct(tokens), maxTokens), all
}

func (t tree) eachString(ofTests bool, visit func(text, line string)) {
	sources := slices.DeleteFunc(slices.Clone(t.files), func(name string) bool { return !literal.IsSource(name) || testPlace.MatchString(name) != ofTests })
	for _, name := range spread(sources, maxFilesRead) {
		for line := range strings.Lines(string(t.read(name, maxTextSize))) {
			if !strings.Contains(line, `"`) {
				continue
			}
			for _, constant := range literal.Scan(line) {
				if constant.Kind == literal.String {
					visit(constant.Text, line)
				}
			}
		}
	}
}

// spread returns at most count items, evenly apart.
func spread[T any](items []T, count int) []T {
	if len(items) <= count {
		return items
	}
	picked := make([]T, count)
	for i := range picked {
		picked[i] = items[i*len(items)/count]
	}
	return picked
}

// interleave takes the first of each list, then the second, and so on.
func interleave[T any](lists ...[]T) (all []T) {
	for i, more := 0, true; more; i++ {
		more = false
		for _, list := range lists {
			if i < len(list) {
				all, more = append(all, list[i]), true
			}
		}
	}
	return all
}
