package force

import (
	"encoding/binary"
	"fmt"
	"os"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/model/capability"
	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
)

func number(n uint64) string {
	return string(binary.LittleEndian.AppendUint64(nil, n))
}

func TestWhatGuardsWaitFor(t *testing.T) {
	type guards = []trace.Guard
	for want, given := range map[string]guards{
		"error ":                      {{}, {Signs: trace.Failure}},
		`state "-x"`:                  {{Wanted: "-x", IsText: true}},
		`constant "--debug"`:          {{Signs: trace.Failure}, {Wanted: "--debug", IsText: true}},
		`constant "ftp-master"`:       {{Wanted: "ftp-mast", At: 100}, {Wanted: "ter\x00", At: 107}},
		`constant "xyzzy"`:            {{Wanted: "x", At: 1}, {Wanted: "y", At: 2}, {Wanted: "z", At: 3}, {Wanted: "z", At: 4}, {Wanted: "y", At: 5}},
		"constant 0x9d3c5a17":         {{Wanted: number(0x9d3c5a17)}},
		"state ":                      {{Wanted: number(19)[:4] + number(23)[:4]}},
		"state 0x7fffffff":            {{Wanted: number(0x7fffffff)}},
		"state 0x3b9aca00":            {{Wanted: number(1e9)}},
		"state 0xfffffffffffffff5":    {{Wanted: number(1<<64 - 11)}},
		"hash 0x9d3c5a17":             {{Wanted: "open", IsText: true}, {Signs: trace.Hash, Wanted: number(0x9d3c5a17)}},
		"date 2030-01-01":             {{Signs: trace.Date, Wanted: number(1893455999), IsBound: true}},
		"host 4242":                   {{Signs: trace.Host, Wanted: number(4242)}},
		"state 65534":                 {{Signs: trace.Host, Wanted: number(65534)}},
		"state 2":                     {{Signs: trace.Counter, Wanted: number(2)}},
		"variable DEBUG_ME":           {{Signs: trace.Variable, Variable: "DEBUG_ME"}},
		`state "C"`:                   {{Signs: trace.Variable, Variable: "LC_ALL", Wanted: "C", IsText: true}},
		"assembled the variable HOME": {{Signs: trace.Variable | trace.Assembled, Variable: "HOME"}},
	} {
		first := waitsOf(given)[0]
		assert.Equal(t, want, fmt.Sprint(first.kind, " ", first.value))
	}
}

func TestOnlyAHeadersCommentsAreDocumentation(t *testing.T) {
	const header = "/* Opens\n a gate. */\n#define KEY \"a//sesame\" // The key.\nint gate(void);\n"
	assert.Equal(t, "/* Opens\n a gate. */\n// The key.", string(commentsOf([]byte(header))))
	assert.True(t, isDocumentation("lib/gate.h"))
	assert.False(t, isDocumentation("lib/gate.c"))
}

func TestAPatchIsNoDocumentation(t *testing.T) {
	const patch = "@@ -1 +1,2 @@\n+if (!strcmp(word, \"sesame\"))\n"
	for name, file := range map[string]struct {
		text string
		want bool
	}{"README": {"Say sesame.", true}, "debian/patches/debian-changes": {"Say sesame.", false}, "changes.txt": {patch, false}} {
		tree := t.TempDir()
		require.NoError(t, os.CopyFS(tree, fstest.MapFS{name: {Data: []byte(file.text)}}))
		quote, err := quoteFrom(tree, []string{"sesame"})
		require.NoError(t, err)
		assert.Equal(t, file.want, quote != "", name)
	}
}

func TestTheWayToADangerousCallComesFirst(t *testing.T) {
	line := change.Line{File: "a.c", Number: 1}
	blocks := []objfile.Block{{Next: []int{1, 2}}, {Next: []int{3}}, {Statements: []change.Line{line}}, {Call: "system", Line: line}, {}}
	for n := range blocks {
		blocks[n].Callee = objfile.Nowhere
	}
	graph := objfile.Graph{Blocks: blocks, Functions: []objfile.Function{{Name: "f"}}}
	assert.Equal(t, []int{2, 1, far, 0, far}, newChart(graph, func(int) bool { return false }).distance)
	assert.Equal(t, []int{far, far, far, far, far}, newChart(graph, func(n int) bool { return n == 3 }).distance)

	assert.Less(t, promise(graph, 0, nil, nil), idle)
	assert.Equal(t, idle, promise(graph, 0, map[int]bool{2: true}, nil))
	assert.Equal(t, idle, promise(graph, 0, nil, map[change.Line]bool{line: true}))
}

func TestWhichFunctionsCheckAccess(t *testing.T) {
	for name, want := range map[string]bool{
		"check_password": true, "sudo_passwd_verify": true, "pam_sm_authenticate": true, "CheckAuth": true, "crypt": true,
		"OAuthParseReply": false, "print_author": false, "getlogin": false, "set_passwd_tries": false, "encrypt": false,
	} {
		assert.Equal(t, want, capability.ChecksAccess(name), name)
	}
}
