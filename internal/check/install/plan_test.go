package install

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// controls makes a package of each text, whose first word is its name, and whose other fields end in semicolons.
func controls(t *testing.T, texts ...string) (all group) {
	t.Helper()
	for _, text := range texts {
		name, fields, _ := strings.Cut(text, " ")
		var b binary
		require.NoError(t, b.parseControl([]byte("Package: "+name+"\nVersion: 2\n"+strings.ReplaceAll(fields, "; ", "\n")+"\n")))
		b.File = name + ".deb"
		all = append(all, b)
	}
	return all
}

func TestGroups(t *testing.T) {
	all := controls(t,
		"oak-common Breaks: oak-heavy (<< 2), oak-light (<< 2)",
		"oak-doc",
		"oak-heavy Pre-Depends: oak-common (= 2); Depends: libelm1 (>= 1) | ash, python3:any; Provides: mta; Conflicts: mta, sudo",
		"oak-light Depends: oak-common; Provides: mta; Conflicts: mta",
		"oak-plugin Depends: oak-light | oak-heavy",
	)
	systems := groups(all, func(b binary) bool { return b.Name != "oak-doc" && b.Name != "oak-common" })
	require.Len(t, systems, 2)
	assert.Equal(t, "oak-common=/d/oak-common.deb -- oak-heavy=/d/oak-heavy.deb oak-plugin=/d/oak-plugin.deb", strings.Join(systems[0].arguments("/d"), " "))
	assert.Equal(t, []string{"oak-light", "oak-common"}, systems[1].names())
	assert.Contains(t, systems[0].standIn(all), "\nConflicts: sudo\nDepends: libelm1 (>= 1) | ash, python3\nProvides: mta, oak-common (= 2),")
	assert.Empty(t, systems[1].standIn(all))
}

func TestPredecessors(t *testing.T) {
	older := controls(t, "liboak1", "oak Depends: liboak1", "oak-doc", "oak-tool")
	newer := controls(t, "oak Replaces: oak-doc (<< 2)", "oak-tools Replaces: oak-tool")
	assert.Equal(t, []string{"oak", "liboak1", "oak-tool"}, newer.predecessors(older).names())
}

const byteCompiling = `#!/bin/sh
set -e

# Automatically added by dh_python3
if command -v py3compile >/dev/null 2>&1; then
	py3compile -p python3-oak \
		-V 3.9-
fi
if [ "$1" = "configure" ] || [ "$1" = "abort-upgrade" ] ; then
	dpkg-maintscript-helper rm_conffile /etc/oak.conf 1.0\~ -- "$@"
fi
`

func TestPlainScripts(t *testing.T) {
	plain := readScript([]byte(byteCompiling))
	assert.True(t, plain.Plain)
	assert.Equal(t, plain.Code, readScript([]byte(byteCompiling+"# End\n")).Code)
	for _, line := range []string{"oak", "py3compile $(oak)", "py3compile `oak`", "ldconfig; oak", `py3compile "`, "ldconfig \\", "# a \\\noak"} {
		assert.False(t, readScript([]byte(byteCompiling+line+"\n")).Plain, line)
	}
	assert.False(t, readScript([]byte("#!/usr/bin/oak\n")).Plain)
}

func TestNeedsRunning(t *testing.T) {
	with := func(text string) binary {
		return binary{Name: "oak", Scripts: map[string]script{"postinst": readScript([]byte(text))}}
	}
	plain, own := with(byteCompiling), with("#!/bin/sh\noak\n")
	assert.False(t, needsRunning(binary{Name: "oak"}, group{own}))
	assert.False(t, needsRunning(plain, group{plain}))
	assert.True(t, needsRunning(plain, nil))
	assert.True(t, needsRunning(with(byteCompiling+"ldconfig\n"), group{plain}))
	assert.True(t, needsRunning(own, group{own}), "its program may have changed")
}

func FuzzControl(f *testing.F) {
	f.Add([]byte("Package: oak\nVersion: 1\nDepends: elm (>= 1) | ash:any,\n yew\nConflicts: oak (<< 1)\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		var b binary
		if b.parseControl(text) != nil {
			return
		}
		all := group{b}
		require.Len(t, groups(all, func(binary) bool { return true }), 1)
		assert.LessOrEqual(t, strings.Count(all.standIn(all), "\n"), 9, "a relation must not add a field")
	})
}

func FuzzPlain(f *testing.F) {
	f.Add(byteCompiling)
	f.Fuzz(func(t *testing.T, text string) {
		if s := readScript([]byte(text)); s.Plain {
			assert.False(t, readScript([]byte(text+"\noak\n")).Plain)
			assert.Equal(t, s.Code, readScript([]byte(text+"\n# oak\n")).Code)
		}
	})
}
