package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

// stampedSprout is a sprout that holds its version in every usual way: in its
// code, in a file's name, and as the date of its build. It also ships a static
// library, a data file that it reads, and some files that no target uses.
func stampedSprout(t *testing.T, version, date string, edits ...string) string {
	t.Helper()
	edit := strings.NewReplacer(edits...).Replace
	_, minor, _ := strings.Cut(version, ".")
	dsc := fixture.Sprout(t, version, fixture.Plants{
		"top": edit(`#define SPROUT_VERSION "` + version + `"
#define SPROUT_VERSION_MINOR ` + minor + `
const char *sprout_version(void) { return SPROUT_VERSION " of " __DATE__; }
`),
		"body": "#if SPROUT_VERSION_MINOR == 66\n\tsyscall(SYS_getppid);\n#endif\n",
		"main": "\tclose(open(\"/usr/share/sprout/current\", O_RDONLY));\n",
		"rules": "\tgcc -O2 -c sprout.c && ar rcU libsprout.a sprout.o\n" +
			"\tsed -i '1s|.*|#include <fcntl.h>|; 3s|.*|#include <unistd.h>|' main.c\n",
		"install": edit(`	install -D -m 644 libsprout.a $(root)/usr/lib/sprout/libsprout.a
	install -D libsprout.so $(root)/usr/lib/sprout/plugin.so.$$(dpkg-parsechangelog -SVersion)
	install -D -m 644 -t $(root)/usr/share/doc/sprout debian/changelog
	install -d $(root)/usr/share/sprout
	echo read >$(root)/usr/share/sprout/words && ln -s words $(root)/usr/share/sprout/current
	echo unread | gzip >$(root)/usr/share/sprout/spare.gz
	true
`),
	})
	return repacked(t, dsc, "changelog", "Thu, 01 Jan 2026", date)
}

// repacked changes a file of a sprout's debian directory.
func repacked(t *testing.T, dsc, file, old, with string) string {
	t.Helper()
	tree := filepath.Join(filepath.Dir(dsc), "sprout")
	file = filepath.Join(tree, "debian", file)
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, []byte(strings.Replace(string(text), old, with, 1)), 0o644))
	return fixture.Pack(t, tree)
}

func TestUnchanged(t *testing.T) {
	t.Parallel()
	const date = "Mon, 02 Feb 2026"
	state, older := fixture.StateDir(t), stampedSprout(t, "1.9", "Thu, 01 Jan 2026")
	vet := func(t *testing.T, older, newer, recipe, format string) outcome {
		t.Helper()
		return lilygate(t, "vet", older, newer, "--state-dir", state, "--format", format, "--duration", "2s", "--recipe", fixture.Path(t, "recipes", recipe))
	}
	expect := func(t *testing.T, older, newer, recipe string, verdict report.Verdict) report.Report {
		t.Helper()
		o := vet(t, older, newer, recipe, "json")
		r := decode[report.Report](t, o)
		require.Equal(t, verdict, r.Verdict, "%s %+v %+v", r.Reason, r.Shipped, r.Failures)
		assert.Equal(t, verdict.ExitStatus(), o.status)
		require.Len(t, r.Targets, 1)
		return r
	}

	t.Run("a data file that the target reads through a link, and one that it does not", func(t *testing.T) {
		newer := stampedSprout(t, "1.10", date, "echo read", "echo reed", "echo unread", "echo unreed")
		r := expect(t, older, newer, "sprout-stdin", report.Clean)
		assert.Positive(t, r.Targets[0].Execs)
		assert.Equal(t, 2, r.Shipped.Changed)
		assert.Equal(t, []report.ShippedFile{{Package: "sprout", Path: "/usr/share/sprout/spare.gz", Change: "modified"}}, r.Shipped.Unrun)

		r = expect(t, older, newer, "sprout", report.Clean)
		assert.NotEmpty(t, r.Targets[0].Skipped)
		assert.Contains(t, r.Reason, "No target uses what changed, so it was only screened.")
	})

	t.Run("stamps and a comment", func(t *testing.T) {
		newer := stampedSprout(t, "1.10", date, "const char *sprout_version", "/* For callers. */\nconst char *sprout_version")
		r := expect(t, older, newer, "sprout-stdin", report.Unchanged)
		assert.NotEmpty(t, r.Targets[0].Skipped)
		for _, log := range r.Logs {
			assert.NotContains(t, log.Name, "instrumented")
		}
		// The corpus that the first campaign made of OLD is now NEW's.
		assert.Positive(t, expect(t, newer, newer, "sprout-stdin", report.Unchanged).Targets[0].InputsInherited)
	})

	t.Run("a program hidden in the documentation", func(t *testing.T) {
		newer := stampedSprout(t, "1.10", date, "\ttrue", "\tinstall -m 644 sprout $(root)/usr/share/doc/sprout/$$(printf 'READ\\033ME')")
		o := vet(t, older, newer, "sprout", "text")
		assert.Equal(t, report.Clean.ExitStatus(), o.status)
		assert.Contains(t, o.stdout, "so it was only screened")
		assert.Contains(t, o.stdout, "target count: skipped")
		assert.Contains(t, o.stdout, `added     /usr/share/doc/sprout/READ\x1bME (sprout)`)
	})

	t.Run("a maintainer script", func(t *testing.T) {
		newer := stampedSprout(t, "1.10", date, "\ttrue", "\techo '#!/bin/sh' >postinst && install postinst $(root)/DEBIAN")
		r := expect(t, older, newer, "sprout-stdin", report.Clean)
		assert.Positive(t, r.Targets[0].Execs)
		assert.Equal(t, []report.ShippedFile{{Package: "sprout", Path: "DEBIAN/postinst", Change: "added", Control: true}}, r.Shipped.Unrun)
	})

	t.Run("the same files from another environment", func(t *testing.T) {
		newer := repacked(t, stampedSprout(t, "1.9", "Thu, 01 Jan 2026"), "control", "Section:", "Build-Depends: hello\nSection:")
		r := expect(t, older, newer, "sprout-stdin", report.Clean)
		assert.Equal(t, &report.Shipped{}, r.Shipped)
		assert.Positive(t, r.Targets[0].Execs)
	})

	t.Run("a build that leaves packages out", func(t *testing.T) {
		r := expect(t, older, older, "sprout-trimmed", report.Clean)
		assert.Zero(t, r.Shipped.Changed)
		assert.Positive(t, r.Targets[0].Execs)
	})

	t.Run("old code that the new version number awakens", func(t *testing.T) {
		r := expect(t, older, stampedSprout(t, "1.66", date), "sprout-stdin", report.Clean)
		assert.Positive(t, r.Targets[0].Execs)
		assert.Contains(t, r.Shipped.Stamps, "changes which code")
	})
}
