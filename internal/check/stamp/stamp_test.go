package stamp

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/change"
)

var bump = step{source: "libxml2", older: "1:2.9.14+dfsg-1", newer: "1:2.10.3+dfsg-2"}

// both makes the older and the newer line of a pattern that holds «older|newer».
func both(pattern string) (older, newer string) {
	before, rest, _ := strings.Cut(pattern, "«")
	choice, after, _ := strings.Cut(rest, "»")
	older, newer, _ = strings.Cut(choice, "|")
	return before + older + after, before + newer + after
}

var stampLines = []string{
	`#define LIBXML_DOTTED_VERSION "«2.9.14|2.10.3»"`,
	`# define LIBXML_VERSION «20914|21003» /* packed */`,
	`#define LIBXML_VERSION_STRING "«20914|21003»"`,
	`#define LIBXML_VERSION_EXTRA "-GITv«2.9.14|2.10.3»"`,
	`#define SQLITE_VERSION_NUMBER «2009014|2010003»`,
	`#define ZLIB_VERNUM «0x29e0|0x2a30»`,
	`#define FOO_VERSION_HEX («0x02090eUL|0x020a03UL»)`,
	`#define FOO_VERSION_PATCH «14|3»`,
	`#define LUA_VERSION_MINOR	"«9|10»"`,
	`#define SQLITE_SOURCE_ID "«2022-12-28 14:03:47 df5c253c0b3dd249|2023-02-21 18:09:37 05941c2a04037fc3»"`,
	`#define RELEASE_DATE "«Jan 2, 2026|March 14, 2026»"`,
	`#define XML_DATE «2025-12-31|2026-01-02»`,
	`#define GIT_COMMIT "«0a1b2c3|d4e5f67»"`,
	`static const char version[] = "libxml «2.9.14|2.10.3»";`,
	`const char *const xmlVersion = "«2.9|2.10»";`,
	`AC_INIT([libxml2], [«2.9.14|2.10.3»], [bugs@example.org])`,
	`m4_define([MICRO_VERSION], «14|3»)`,
	`LIBXML_MINOR_VERSION=«9|10»`,
	`PACKAGE_STRING='libxml2 «2.9.14|2.10.3»'`,
	`MINOR = «9|10»`,
	`LIBVERSION = «2.9.14|2.10.3»`,
	"#if (X_VERSION_MAJOR != 2) || (X_VERSION_PATCH != «14|3»)\n  #error x.h is of another version\n#endif",
	`export DEB_VERSION := «1:2.9.14+dfsg-1|1:2.10.3+dfsg-2»`,
	`project(xml VERSION «2.9.14|2.10.3» LANGUAGES C)`,
	`    VERSION «2.9.14|2.10.3»`,
	`set(PROJECT_VERSION_PATCH «14|3»)`,
	`project('xml', 'c', version: '«2.9.14|2.10.3»')`,
	`  "version": "«2.9.14|2.10.3»",`,
	"__version__ = '«2.9.14|2.10.3»'\r",
}

func TestStampsAreTaken(t *testing.T) {
	for _, pattern := range stampLines {
		older, newer := both(pattern)
		restamped, numbers := bump.restamp("file", "old\n"+older+"\nold\n", "new\nnew\n"+newer+"\n")
		assert.Equal(t, "old\n"+newer+"\nold\n", restamped)
		assert.Equal(t, []int{3}, numbers, pattern)
	}
}

func TestOtherChangesAreNotStamps(t *testing.T) {
	for _, pattern := range []string{
		`if (version < «20914|21003»)`,
		`if (version == «20914|21003»)`,
		`	version = «20914|21003»;`,
		`#if LIBXML_VERSION >= «20914|21003»`,
		"#if X_VERSION != «20914|21003»\n#error no\n#else\nevil();\n#endif",
		"#if X_VERSION != «20914|21003»\nerror(1);\n#endif",
		`#define VERSION_OK (v < «20914|21003»)`,
		`const int version_ok = v < «20914|21003»;`,
		`const double scale = «2.9|2.10»;`,
		`#define MIN_VERSION "«2.9.14|2.10.3»"`,
		`#define TTY_MINOR «9|10»`,
		`#define FOO_VERSION_MAJOR «9|10»`,
		`#define FOO_VERSION «9|10»`,
		`#define FOO_VERSION "«2.9.14|2.10.4»"`,
		`#define FOO_VERSION "«2.9.14|2.10.3; sh»"`,
		`#define FOO_VERSION "«2.9.14|2.10»"`,
		`#define FOO_VERSION "1«2.9.14|2.10.3»"`,
		`#define FOO_VERSION «"2.9.14"|"2.10.3" /* */ evil() /* */»`,
		`#define «FOO_VERSION "2.9.14"|BAR_VERSION "2.10.3"»`,
		`#define PASSWORD_HASH "«5f4dcc3b5aa765d6|e10adc3949ba59ab»"`,
		`#define BUILD_HASH "«5f4dcc3b5aa765d6|e10adc3949ba59ab»"`,
		`#define GIT_TOKEN "«5f4dcc3b5aa765d6|e10adc3949ba59ab»"`,
		`#define FOO_VERSION "«5f4dcc3b5aa765d6|e10adc3949ba59ab»"`,
		`#define TRIGGER_DATE "«2030-01-01|2026-01-01»"`,
		`#define BUILD_DATE "«2026-01-01|/bin/sh»"`,
		`VERSION = «2.9.14|$(shell evil 2.10.3)»`,
		`«2.9.14|2.10.3»`,
	} {
		older, newer := both(pattern)
		restamped, numbers := bump.restamp("file", older, newer)
		assert.Equal(t, older, restamped)
		assert.Empty(t, numbers, pattern)
	}
}

func TestOnlyTheNewVersionIsAStamp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		version := rapid.Custom(func(t *rapid.T) string {
			number := rapid.IntRange(0, 120)
			return fmt.Sprintf("%d.%d.%d", number.Draw(t, "major"), number.Draw(t, "minor"), number.Draw(t, "patch"))
		})
		v := rapid.SliceOfNDistinct(version, 3, 3, rapid.ID).Draw(t, "versions")
		s := step{older: v[0] + "-1", newer: v[1] + "-1"}
		assert.True(t, s.isStamp("VERSION", v[0], v[1]))
		assert.False(t, s.isStamp("VERSION", v[0], v[2]))
		assert.False(t, s.isStamp("SCALE", v[0], v[1]))
	})
}

func entry(version, text, date string) string {
	return fmt.Sprintf("sqlite3 (%s) unstable; urgency=low\n\n  * %s\n\n -- tests <tests@example.org>  %s 00:00:00 +0000\n\n", version, text, date)
}

func TestFind(t *testing.T) {
	record := func(date string) string { return "D " + date + "\nZ " + strings.Repeat("0", 32) + "\n" }
	oldLog := entry("3.40.1-2", "Old.", "Thu, 01 Jan 2026")
	files := map[string][2]string{
		changelogFile:  {oldLog, entry("3.41.0-1", "New.", "Mon, 02 Feb 2026") + oldLog},
		"VERSION":      {"3.40.1\n", "3.41.0\n"},
		fossilRevision: {"df5c253c0b3dd249\n", "05941c2a04037fc3\n"},
		fossilManifest: {record("2026-01-01"), record("2026-02-02")},
		"main.c":       {"int a = 1;\n", "int a = 2;\n"},
	}
	r := stampRequest{Older: t.TempDir(), Newer: t.TempDir(), Changed: []string{"added.c"}}
	for name, texts := range files {
		r.Changed = append(r.Changed, name)
		for i, tree := range []string{r.Older, r.Newer} {
			require.NoError(t, os.MkdirAll(filepath.Join(tree, "debian"), 0o755))
			require.NoError(t, os.WriteFile(filepath.Join(tree, name), []byte(texts[i]), 0o644))
		}
	}
	stamps, err := findStamps(r)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{
		changelogFile: entry("3.41.0-1", "Old.", "Mon, 02 Feb 2026"),
		"VERSION":     "3.41.0\n", fossilRevision: "05941c2a04037fc3\n", fossilManifest: record("2026-02-02"),
	}, stamps.Files)
	assert.Equal(t, map[change.Line]bool{{File: "VERSION", Number: 1}: true, {File: fossilRevision, Number: 1}: true}, stamps.Lines)

	_, err = findStamps(stampRequest{Older: r.Older, Newer: t.TempDir()})
	assert.ErrorContains(t, err, "debian/changelog does not start with an entry")
}

func TestTooManyStampsAreRefused(t *testing.T) {
	r := stampRequest{Older: t.TempDir(), Newer: t.TempDir()}
	for i := range maxStampedFiles { // The changelog is one more.
		r.Changed = append(r.Changed, fmt.Sprint(i, ".h"))
	}
	for tree, version := range map[string]string{r.Older: "3.40.1", r.Newer: "3.41.0"} {
		files := fstest.MapFS{changelogFile: {Data: []byte(entry(version+"-1", "A change.", "Thu, 01 Jan 2026"))}}
		for _, name := range r.Changed {
			files[name] = &fstest.MapFile{Data: fmt.Appendf(nil, "#define VERSION %q\n", version)}
		}
		require.NoError(t, os.CopyFS(tree, files))
	}
	_, err := findStamps(r)
	assert.ErrorContains(t, err, "more than 1000 files or 64 MiB")
}

func FuzzRestamp(f *testing.F) {
	for _, pattern := range stampLines {
		older, newer := both(pattern)
		f.Add(older, newer, bump.older, bump.newer)
	}
	f.Fuzz(func(t *testing.T, older, newer, oldVersion, newVersion string) {
		restamped, numbers := step{older: oldVersion, newer: newVersion}.restamp("VERSION", older, newer)
		oldLines, lines := strings.Split(older, "\n"), strings.Split(restamped, "\n")
		require.Len(t, lines, len(oldLines))
		changed := 0
		for i, line := range lines {
			if line != oldLines[i] {
				changed++
				assert.Contains(t, newer, line)
			}
		}
		assert.Len(t, numbers, changed)
	})
}

func FuzzRedate(f *testing.F) {
	f.Add(entry("1.0", "Old.", "Thu, 01 Jan 2026"), entry("1.1", "New.", "Mon, 02 Feb 2026"))
	f.Fuzz(func(t *testing.T, older, newer string) {
		if s, redated, ok := redate(older, newer); ok {
			assert.Contains(t, redated, "("+s.newer+")")
			assert.Equal(t, strings.Count(older, "\n"), strings.Count(redated, "\n"))
		}
	})
}
