package screen

import (
	"os"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/check"
	"lilygate/internal/debian/source"
	"lilygate/internal/lang"
	"lilygate/internal/lang/reach"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/change"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/run/manifest"
)

func TestANewCallForOneProcessorIsHeldThoughOldHadTheCapability(t *testing.T) {
	const before = "void run(void) { system(\"make\"); }\n"
	const port = "#ifdef __aarch64__\nvoid port(void) { system(\"true\"); }\n#endif\n"
	const raw = "#ifdef __aarch64__\nvoid port(long n) { syscall(n); }\n#endif\n"
	for name, c := range map[string]struct {
		older, added string
		held         bool
	}{
		"new":               {before, port, true},
		"as before":         {before + port, port, false},
		"for all":           {before, before, false},
		"a raw system call": {"void any(long n) { syscall(n); }\n", raw, false},
		"removing a file":   {before, "#ifdef __s390x__\nvoid port(void) { unlink(\"/var/lib/a\"); }\n#endif\n", true},
		"a temporary one":   {before, "#ifdef __s390x__\nvoid port(void) { unlink(\"/tmp/perf.map\"); }\n#endif\n", false},
		"a file, for all":   {before, "void any(void) { unlink(\"/var/lib/a\"); }\n", false},
	} {
		s := &sourceReading{task: Task{Builds: check.Builds{Old: &check.Side{}}}, shipped: &shipment{}}
		s.Older = map[string]sourceFile{"a.c": readSourceFile("a.c", []byte(c.older), true)}
		s.Changed = map[string]sourceFile{"a.c": readSourceFile("a.c", []byte(c.added), true)}
		held, _ := s.gains(nil)
		assert.Equal(t, c.held, len(held) > 0, name)
	}
}

func TestAGainInTheBinariesStandsInOnlyForItsOwnCall(t *testing.T) {
	s := &sourceReading{task: Task{Builds: check.Builds{Old: &check.Side{}}}, shipped: &shipment{}}
	s.Changed = map[string]sourceFile{
		"a.c": readSourceFile("a.c", []byte("#ifdef __aarch64__\nvoid port(void) { chmod(\"/etc/a\", 0666); }\n#endif\n"), true),
	}
	for via, want := range map[string]int{"chmod": 0, "open64": 1} {
		held, _ := s.gains([]report.Gain{{Capability: capability.SystemWrite, Uses: []capability.Use{{Via: via}}}})
		assert.Len(t, held, want, via)
	}
}

func TestAChangedMacroMakesAGrantOfAnUnchangedLine(t *testing.T) {
	tree := func(macro string) string {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, fstest.MapFS{
			"id.h":   {Data: []byte("#define SAME(a, b) ((a) " + macro + " (b))\n")},
			"main.c": {Data: []byte("\nif (SAME(uid, 0)) usage();\n")}, "tests/id.c": {Data: []byte("if (SAME(uid, 0)) usage();\n")},
		}))
		return dir
	}
	changed := change.Change{Ranges: map[string][]change.Range{"id.h": {{First: 1, Last: 1}}}}
	grants, err := newGrants(tree("=="), tree("="), []string{"id.h"}, changed)
	require.NoError(t, err)
	require.Len(t, grants, 1)
	assert.Equal(t, change.Line{File: "main.c", Number: 2}, change.Line{File: grants[0].Path, Number: grants[0].Line})
	grants, err = newGrants(tree("="), tree("=="), []string{"id.h"}, changed)
	require.NoError(t, err)
	assert.Empty(t, grants)
}

func TestOnlyASmallChangeStandsInForACallThatIsNotFound(t *testing.T) {
	s := &sourceReading{}
	s.Changed = map[string]sourceFile{
		"a.c": {Language: lang.C, Inert: []change.Range{{First: 2, Last: 2}}}, "tests/a.c": {Language: lang.C}, "NEWS": {},
	}
	s.task.Change.Ranges = map[string][]change.Range{"a.c": {{First: 1, Last: 3}}, "tests/a.c": {{First: 1, Last: 99}}, "NEWS": {{First: 1, Last: 99}}}
	assert.Equal(t, []change.Line{{File: "a.c", Number: 1}, {File: "a.c", Number: 3}}, s.smallChange())
	s.task.Change.Ranges["a.c"][0].Last = 99
	assert.Empty(t, s.smallChange())
}

func TestACallInAMacroLeadsToTheLinesThatUseIt(t *testing.T) {
	tree := fstest.MapFS{
		"a.h": {Data: []byte("#define WRITE(x) system(x)\n#define LOG(x) WRITE(x)\n")},
		"a.c": {Data: []byte("LOG(old);\nLOGIN(user);\nLOG(line);\n")},
	}
	changed := change.Change{Ranges: map[string][]change.Range{"a.h": {{First: 1, Last: 2}}, "a.c": {{First: 2, Last: 3}}}}
	assert.True(t, isMacroIn(tree["a.h"].Data, "WRITE"))
	assert.False(t, isMacroIn(tree["a.h"].Data, "system"))
	assert.Equal(t, []change.Line{{File: "a.c", Number: 3}}, expansions(tree, changed, []string{"WRITE"}))
}

func TestAFileThatPassesForDataIsTheOneToBlame(t *testing.T) {
	changed := []string{"/crate/doc/notes.txt", "/crate/src/logo.png"}
	for subject, want := range map[string]string{
		"../doc/notes.txt": "/crate/doc/notes.txt", "/crate/doc/notes.txt": "/crate/doc/notes.txt",
		"…/logo.png": "/crate/src/logo.png", "unchanged.txt": "/crate/src/a.rs",
	} {
		g := report.Gain{Path: "/crate/src/a.rs", Uses: []capability.Use{{Via: reach.AsCode, Subject: subject, File: "/crate/src/a.rs"}}}
		assert.Equal(t, want, withPayload(g, changed).Path, subject)
	}
}

func TestOnlyAnAppliedPatchIsExaminedByItsLines(t *testing.T) {
	tree := fstest.MapFS{"debian/patches/series": {Data: []byte("a.patch -p1\r\n\n#b.patch\n  fixes/c # why\n../rules\n")}}
	s := &sourceReading{shipped: &shipment{task: Task{Trimmed: true}}}
	s.Applied = appliedPatches(tree)
	for name, want := range map[string]ledger.Status{
		"series": ledger.Screened, "a.patch": ledger.Inert, "fixes/c": ledger.Screened, "b.patch": ledger.Unexamined,
		"fix-test.patch": ledger.Unexamined, "README": ledger.Inert,
	} {
		assert.Equal(t, want, s.markOf("debian/patches/"+name, sourceFile{}, nil).Status, name)
	}
	assert.NotContains(t, s.Applied, "debian/rules")
	tree["debian/patches/ubuntu.series"] = &fstest.MapFile{Data: []byte("a.patch\nb.patch\nb.patch\n")}
	assert.Equal(t, map[string]bool{"debian/patches/series": true, "debian/patches/ubuntu.series": true, "debian/patches/a.patch": true}, appliedPatches(tree))
	assert.True(t, isQuilted(source.Package{Files: []source.File{{Name: "a_1.orig.tar.xz"}, {Name: "a_1.orig.tar.xz.asc"}, {Name: "a_1-1.debian.tar.xz"}}}))
	assert.False(t, isQuilted(source.Package{Files: []source.File{{Name: "a_1.orig.tar.gz"}, {Name: "a_1-1.diff.gz"}}}))
	assert.False(t, isQuilted(source.Package{Files: []source.File{{Name: "a_1.debian.tar.gz"}}}))
}

func TestPiecesOfCMakeNoFileUnexamined(t *testing.T) {
	text := []byte("AC_TRY([[#if A\n#include <stdio.h>\n#endif\n]])\n")
	assert.Empty(t, readSourceFile("m4/a.m4", text, false).Unread)
	assert.NotEmpty(t, readSourceFile("m4/a.m4", text, true).Unread)
	assert.NotEmpty(t, readSourceFile("a.c", text, false).Unread)
	assert.Zero(t, readFile(manifest.Entry{Name: manifest.Name{Path: "/usr/share/aclocal/a.m4"}}, text))
}

func TestAShellLibraryWithNoSuffixIsReadIfItParses(t *testing.T) {
	library := manifest.Entry{Name: manifest.Name{Path: "/usr/share/a/functions"}}
	read := readFile(library, []byte("fetch() {\n\tcurl https://example.org\n}\n"))
	assert.True(t, slices.ContainsFunc(read.Code.Uses, func(u capability.Use) bool { return u.Capability == capability.Network }))
	assert.Zero(t, readFile(library, []byte("fetch() {\n{% if (a) %}\n")))
	assert.True(t, readFile(library, []byte("#!/bin/sh\nfetch() {\n{% if (a) %}\n")).Broken)
}
