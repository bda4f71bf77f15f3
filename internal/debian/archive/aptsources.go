package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/dists"
)

// aptSource is one suite at one address in the host's sources.
type aptSource struct {
	uri        string
	suite      string
	components []string
	signedBy   string
}

// sources reads the files themselves, since apt-get indextargets does not tell Signed-By.
func (c aptConfig) sources() ([]aptSource, error) {
	var all []aptSource
	for _, path := range append([]string{c.etc("sourcelist")}, filesIn(c.etc("sourceparts"), ".list", ".sources")...) {
		text, err := readFile(path, maxAptFileSize)
		// A list that only root may read holds a vendor's password, not the distribution's mirror.
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if filepath.Ext(path) != ".sources" {
			all = append(all, parseOneLineSources(string(text))...)
			continue
		}
		sources, err := parseDeb822Sources(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all = append(all, sources...)
	}
	arch := strings.NewReplacer("$(ARCH)", c["apt::architecture"])
	for i := range all {
		all[i].uri, all[i].suite = resolveURI(arch.Replace(all[i].uri)), arch.Replace(all[i].suite)
	}
	// apt wants components of a suite, and none of a flat repository.
	unusable := func(s aptSource) bool { return s.uri == "" || dists.IsFlat(s.suite) != (len(s.components) == 0) }
	return slices.DeleteFunc(all, unusable), nil
}

// filesIn lists the files of a folder that have one of the extensions, by name.
func filesIn(dir string, extensions ...string) []string {
	entries, _ := os.ReadDir(dir) // as for apt, a folder that is not there is empty
	var paths []string
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && name[0] != '.' && slices.Contains(extensions, filepath.Ext(name)) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func isSourceType(word string) bool {
	return word == "deb" || word == "deb-src"
}

// parseOneLineSources reads lines of the form "deb [OPTIONS] URI SUITE COMPONENT...".
func parseOneLineSources(text string) []aptSource {
	var sources []aptSource
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) == 0 || !isSourceType(words[0]) {
			continue
		}
		var options string
		rest := strings.Join(words[1:], " ")
		if bracketed, ok := strings.CutPrefix(rest, "["); ok {
			options, rest, _ = strings.Cut(bracketed, "]")
		}
		if words = strings.Fields(rest); len(words) < 2 {
			continue
		}
		source := aptSource{uri: strings.Trim(words[0], `"`), suite: words[1], components: words[2:]}
		for option := range strings.FieldsSeq(options) {
			if name, value, _ := strings.Cut(option, "="); strings.EqualFold(name, "signed-by") {
				source.signedBy = strings.Trim(value, `"`)
			}
		}
		sources = append(sources, source)
	}
	return sources
}

func parseDeb822Sources(text []byte) ([]aptSource, error) {
	var sources []aptSource
	for scanner := deb822.NewScanner(bytes.NewReader(text), ""); scanner.Scan(); {
		stanza, err := scanner.Stanza()
		if err != nil {
			return nil, err
		}
		words := func(field string) []string { return strings.Fields(stanza.Get(field)) }
		disabled := slices.Contains(aptNo, strings.ToLower(stanza.Get("Enabled")))
		if disabled || !slices.ContainsFunc(words("Types"), isSourceType) {
			continue
		}
		// In an inline key, a full stop stands for the armor's empty line.
		signedBy := strings.ReplaceAll(stanza.Get("Signed-By"), "\n.\n", "\n\n")
		uris, suites, components := words("URIs"), words("Suites"), words("Components")
		if len(sources)+len(uris)*len(suites) > maxAptSources {
			return nil, fmt.Errorf("line %d: more than the limit of %d sources in one file", scanner.Line(), maxAptSources)
		}
		for _, uri := range uris {
			for _, suite := range suites {
				sources = append(sources, aptSource{uri, suite, components, signedBy})
			}
		}
	}
	return sources, nil
}

// resolveURI returns an address that a Client can use, or "" for a CD-ROM and
// the like. Cloud images name a local list of mirrors, whose first is taken.
func resolveURI(uri string) string {
	candidates := []string{uri}
	if list, ok := strings.CutPrefix(uri, "mirror+file:"); ok {
		text, _ := readFile(list, maxAptFileSize) // with no list there is no candidate
		candidates = strings.Split(string(text), "\n")
	}
	for _, line := range candidates {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		switch scheme, rest, _ := strings.Cut(strings.TrimRight(words[0], "/"), ":"); scheme {
		case "http", "https":
			return scheme + ":" + rest
		case "file", "copy":
			return "file:///" + strings.TrimLeft(rest, "/")
		}
	}
	return ""
}
