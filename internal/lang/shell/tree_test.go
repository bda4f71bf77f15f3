package shell

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/lang/reach"
)

// waitsIn returns the conditions of a script that can be forced, each with what it waits for.
func waitsIn(tb testing.TB, script string) (waits []string) {
	tb.Helper()
	parsed, err := tree([]byte(script))
	require.NoError(tb, err)
	words, err := reach.ParseLibrary(library)
	require.NoError(tb, err)
	for _, r := range reach.Read(words, []reach.File{{Path: "/a.sh", Tree: parsed}}, nil).Routines {
		for _, b := range r.Branches {
			for _, w := range b.Waits[:min(1, len(b.Waits))] {
				turn := b.Turns[len(b.Turns)-1]
				waits = append(waits, fmt.Sprintf("%s is %t: %s %s", script[turn.From:turn.To], turn.Holds, w.Kind, w.Value))
			}
		}
	}
	return waits
}

func TestWhatAConditionWaitsFor(t *testing.T) {
	for script, want := range map[string]string{
		`if [ "$(uname -n)" = db-3 ]; then a; fi`:                          `[ "$(uname -n)" = db-3 ] is true: host db-3`,
		`hostname | grep -q db-3 || exit`:                                  `hostname | grep -q db-3 is true: host db-3`,
		`[[ $(</etc/machine-id) != 0a1b ]] || a`:                           `[[ $(</etc/machine-id) != 0a1b ]] is false: host 0a1b`,
		`s=$(echo "$1" | md5sum | cut -c-8); test "$s" = 5f4dcc3b && a`:    `test "$s" = 5f4dcc3b is true: hash 5f4dcc3b`,
		`((RANDOM % 99 == 7)) && a`:                                        `((RANDOM % 99 == 7)) is true: chance 7`,
		`[ -z "${POT_HOOK:-}" ] || a`:                                      `[ -z "${POT_HOOK:-}" ] is false: variable POT_HOOK`,
		`[ -e b -a "$1" = "$(echo c2VzYW1l | base64 -d)" ] && a`:           `[ -e b -a "$1" = "$(echo c2VzYW1l | base64 -d)" ] is true: assembled sesame`,
		`f() { case $1 in (sesame*) a ;; esac; }`:                          `sesame* is true: constant sesame`,
		`POT=1; [ -n "$POT" ] && a`:                                        "",
		`[ "$(hostname | wc -c)" -gt 64 ] && a`:                            "",
		`[ -d "$POT_DIR" ] && a`:                                           "",
		`[ "$(id -u)" -ne 0 ] && a`:                                        "",
		`start=$(date +%s); [ $(($(date +%s) - start)) -gt 3600 ] && exit`: "",
	} {
		if want == "" {
			assert.Empty(t, waitsIn(t, script), script)
		} else {
			assert.Equal(t, []string{want}, waitsIn(t, script), script)
		}
	}
}

func TestDefinitions(t *testing.T) {
	const script = "a=1; exit 2\ncat <<END\nf() {\nEND\nf() { exit; }\n. lib; f\n"
	assert.Equal(t, "a=1;       \n         \n     \n   \nf() { exit; }\n. lib;  \n", string(definitions([]byte(script))))
}

func FuzzTree(f *testing.F) {
	f.Add("f() { case $1 in a|b) [ -n \"$X\" -o 1 ] && return 0;; esac; }; if ! f <<<$((a+1)); then [[ a < b ]]; elif (()); then :; fi")
	f.Add("f() let a=1; g() coproc b; () c")
	f.Fuzz(func(t *testing.T, script string) {
		waitsIn(t, script)
		assert.Equal(t, bytes.Count([]byte(script), []byte("\n")), bytes.Count(definitions([]byte(script)), []byte("\n")))
	})
}
