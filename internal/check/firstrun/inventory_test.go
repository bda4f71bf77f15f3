package firstrun

import (
	"archive/tar"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/digest"
	"lilygate/internal/run/manifest"
)

func TestWaysToRun(t *testing.T) {
	script, library := formOf([]byte("#!/usr/bin/env python3\n")), form{library: true}
	for _, c := range []struct {
		path string
		mode int64
		form form
		want string
	}{
		{"/usr/bin/tool", 0o755, script, "start Python;"},
		{"/bin/bare-text", 0o755, form{}, "start ;"},
		{"/usr/libexec/app/helper.py", 0o700, script, "start Python;"},
		{"/usr/lib/python3/dist-packages/a/b.py", 0o755, script, "load Python;"},
		{"/usr/lib/python3/dist-packages/a.pth", 0o644, form{}, "load Python;"},
		{"/usr/lib/python3/dist-packages/_a.cpython-313-x86_64-linux-gnu.so", 0o644, library, "load Python;"},
		{"/usr/share/lintian/lib/A.pm", 0o644, form{}, "load Perl;"},
		{"/etc/profile.d/a", 0o644, form{}, "load shell;"},
		{"/lib/app/plugin.bin", 0o644, library, "load machine code;"},
		{"/usr/lib/libc.so", 0o644, form{}, ""},
		{"/usr/share/app/model.pth", 0o644, form{}, ""},
		{"/usr/share/gocode/src/a/release.sh", 0o755, script, ""},
	} {
		var got strings.Builder
		for _, p := range waysToRun(manifest.Entry{Name: manifest.Name{Path: c.path}, Mode: c.mode}, c.form) {
			fmt.Fprintf(&got, "%s %s;", []string{"load", "start"}[p.Occasion], p.Language)
		}
		assert.Equal(t, c.want, got.String(), c.path)
	}
}

func TestALinkMakesACommandOfAnyFile(t *testing.T) {
	probes := probesOf(manifest.Manifest{
		{Name: manifest.Name{Path: "/usr/share/app/examples/cli"}, Type: tar.TypeReg, Mode: 0o755},
		{Name: manifest.Name{Path: "/usr/bin/app"}, Type: tar.TypeSymlink, Link: "../share/app/examples/cli"},
	}, map[digest.Digest]form{"": {program: true}})
	assert.Equal(t, []probe{{Occasion: onStart, Path: "/usr/share/app/examples/cli", Args: []string{"/usr/bin/app"}}}, probes)
}

func TestNoChangedFileIsCrowdedOut(t *testing.T) {
	var probes []probe
	for i := range 3 * maxUnchanged {
		probes = append(probes, probe{Path: fmt.Sprint("/", i)})
	}
	assert.Empty(t, choose(probes, map[string]bool{"/usr/share/doc/a/changelog.gz": true}))
	assert.Len(t, choose(probes, map[string]bool{"/data": true}), maxUnchanged)

	last := probes[len(probes)-1]
	chosen := choose(probes, map[string]bool{last.Path: true})
	assert.Len(t, chosen, 1+maxUnchanged)
	assert.Equal(t, last, chosen[0])
}

func FuzzForm(f *testing.F) {
	program, err := os.ReadFile("/usr/bin/true")
	require.NoError(f, err)
	assert.Equal(f, form{program: true, sum: digest.Of(program)}, formOf(program))
	f.Add(program[:1024])
	f.Add([]byte("#!/bin/sh\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) > 0 {
			assert.Equal(t, digest.Of(data), formOf(data).sum)
		}
	})
}
