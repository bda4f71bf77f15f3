package lang_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/lang"
)

func TestIdentify(t *testing.T) {
	for _, c := range []struct {
		name, data string
		want       lang.Language
	}{
		{"/usr/share/x/logo.png", "\x7fELF\x02", lang.Machine},
		{"/usr/lib/libx.txt", "!<arch>\nx.o", lang.Machine},
		{"/usr/share/x/a.dat", "\xca\xfe\xba\xbe\x00", "Java"},
		{"/usr/share/x/words", "MZ is a prefix", ""},
		{"/usr/share/x/a.py", "#!/bin/sh -e\n", lang.Shell},
		{"/usr/share/x/a", "#! /usr/bin/env -S LANG=C python3.11 -u\r\n", "Python"},
		{"/usr/share/x/a", "#!/bin/bash\n", lang.Shell},
		{"/usr/share/x/a", "#!/usr/bin/fish\n", `the language of "fish"`},
		{"lib.rs", "#![no_std]\n", "Rust"},
		{"sprout.src", "/* A plant. */\n#include <stdio.h>\n", lang.C},
		{"README.md", "#include <sprout.h>\n", ""},
		{"/usr/share/x/check", "package X::Check;\n", "Perl"},
		{"/etc/profile.d/x", "PATH=/opt\n", lang.Shell},
		{"/usr/share/x/functions", "# Helpers.\nin_path () {\n\ttrue\n}\n", lang.Shell},
		{"/usr/share/x/scripts/sid", "# shellcheck shell=sh\nmirror_style release\n", lang.Shell},
		{"/usr/share/x/README", "warn() {\n\ttrue\n}\n", ""},
		{"DEBIAN/postinst", "true\n", lang.Shell},
		{"/usr/bin/x", "true\n", lang.Shell},
		{"/usr/share/x/table.csv", "a,b\n", ""},
	} {
		assert.Equal(t, c.want, lang.Identify(c.name, true, []byte(c.data)), "%s: %q", c.name, c.data)
	}
}

func FuzzIdentify(f *testing.F) {
	f.Add("a.c", []byte("#!/usr/bin/env -S a=b"))
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		if lang.Interpreter(data) != "" {
			assert.NotEmpty(t, lang.Identify(name, false, data), "a script is never data")
		}
	})
}
