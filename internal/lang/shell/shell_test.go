package shell_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lilygate/internal/lang/shell"
	"lilygate/internal/model/capability"
)

// examples returns the scripts of testdata/uses.txtar by what each must give. They are parted by blank lines, and are never run.
func examples(tb testing.TB) map[string][]string {
	tb.Helper()
	archive, err := txtar.ParseFile("testdata/uses.txtar")
	require.NoError(tb, err)
	scripts := map[string][]string{}
	for _, section := range archive.Files {
		scripts[section.Name] = append(scripts[section.Name], strings.Split(string(section.Data), "\n\n")...)
	}
	return scripts
}

func usesOf(t require.TestingT, script string) []string {
	uses, err := shell.Read([]byte(script))
	require.NoError(t, err, script)
	var said []string
	for _, u := range uses {
		said = append(said, strings.TrimSpace(string(u.Capability)+" "+u.Subject))
	}
	return said
}

func TestUses(t *testing.T) {
	for want, scripts := range examples(t) {
		for _, script := range scripts {
			if want == "nothing" {
				assert.Empty(t, usesOf(t, script), script)
			} else {
				assert.Contains(t, usesOf(t, script), want, script)
			}
		}
	}
}

func TestAUseHasItsPlace(t *testing.T) {
	script, err := shell.Follow([]byte(`#!/bin/sh
get() {
	wget -q "$1"
}
update() { get http://example.org/a; }
spare() { sh -c '
	cat /etc/shadow'; }
update
. /usr/share/a/lib
`))
	require.NoError(t, err)
	assert.Equal(t, shell.Script{
		Uses: []capability.Use{
			{Capability: capability.Network, Via: "wget", Subject: "http://example.org/a", Path: []string{"update", "get"}, Entry: capability.OnStart, Line: 3},
			{Capability: capability.Secret, Via: "cat", Subject: "/etc/shadow", Path: []string{"spare"}, Entry: capability.OnCall, Line: 6},
		},
		Commands: []shell.Command{
			{Args: []string{"wget", "-q", "http://example.org/a"}, Line: 3},
			{Args: []string{"cat", "/etc/shadow"}, Line: 6},
			{Args: []string{"/usr/share/a/lib"}, Line: 9, Sourced: true},
		},
	}, script)
}

func TestOddBytesHideNothing(t *testing.T) {
	for _, script := range []string{"if true; then\r\n\tcurl a\r\nfi\r\n", "echo \\\r\ncurl a\n", "# caf\xe9\ncu\x00rl a\n"} {
		assert.Contains(t, usesOf(t, script), "network a", "%q", script)
	}
}

func TestWhatComesBeforeAnErrorIsRead(t *testing.T) {
	uses, err := shell.Read([]byte("curl a\nfi\n"))
	assert.ErrorContains(t, err, "does not parse")
	assert.Len(t, uses, 1)
}

func TestLimits(t *testing.T) {
	var tree strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&tree, "f%d() { f%d; }\n", i, i+1)
	}
	for name, script := range map[string]string{
		"size":          strings.Repeat("#", shell.MaxSize+1),
		"subshells":     strings.Repeat("( ", 50_000),
		"substitutions": strings.Repeat("$(", 2000) + strings.Repeat(")", 2000),
		"a chain":       strings.Repeat("a && ", 50_000) + "a",
		"eval":          `x='eval "$x"'; eval "$x"`,
		"wrappers":      strings.Repeat("exec ", 1100) + "a",
		"calls":         tree.String() + "f0",
	} {
		_, err := shell.Read([]byte(script))
		assert.Error(t, err, name)
	}
}

func TestACrowdOfValuesHidesNothing(t *testing.T) {
	var script strings.Builder
	script.WriteString("show() { cat $1 $g; }\ncase $1 in\n")
	for i := range 100 {
		fmt.Fprintf(&script, "%d) f=/a/%d; show $f;;\n", i, i)
	}
	script.WriteString("x) f=/etc/shadow;;\nesac\nshow $f\ng=/etc/gshadow\nshow")
	assert.ElementsMatch(t, []string{"secret /etc/shadow", "secret /etc/gshadow"}, usesOf(t, script.String()))
}

func TestNoWrappingHidesAUse(t *testing.T) {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	plain := []string{"if a; then %s; fi", "a || { %s; }", "x=$( %s )", "( %s ) &", "while a; do %s; done", "case $1 in a) %s;; esac", ": ${a:-$( %s )}"}
	quoted := []string{"sh -ec %s", "eval %s", "su - a -c %s", "echo %s | nohup bash", "trap %s 0", `c=%s; env A=b sh -c "$c"`}
	rapid.Check(t, func(t *rapid.T) {
		script := "curl a"
		for _, form := range rapid.SliceOfN(rapid.SampledFrom(slices.Concat(plain, quoted)), 0, 5).Draw(t, "forms") {
			if slices.Contains(quoted, form) {
				script = quote(script)
			}
			script = fmt.Sprintf(form, script)
			if strings.HasSuffix(script, "&") {
				script += " wait"
			}
		}
		assert.Contains(t, usesOf(t, script), "network a", script)
	})
}

func FuzzRead(f *testing.F) {
	for _, scripts := range examples(f) {
		for _, script := range scripts {
			f.Add([]byte(script))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		uses, _ := shell.Read(data)
		for _, u := range uses {
			assert.Contains(t, capability.All(), u.Capability)
			assert.True(t, 1 <= u.Line && u.Line <= 1+strings.Count(string(data), "\n"), "line %d", u.Line)
		}
	})
}
