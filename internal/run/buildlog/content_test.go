package buildlog

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestForms(t *testing.T) {
	var packed bytes.Buffer
	assert.NoError(t, gzip.NewWriter(&packed).Close())
	for text, want := range map[string]Form{
		"": Text, "caf\xe9 au lait\r\n": Text, "#!/bin/sh\n": Script,
		strings.Repeat("QUJD", 19) + "\n": Encoded, packed.String(): Binary,
	} {
		assert.Equal(t, want, describe([]byte(text)).Form, "%q", text)
	}
}

func FuzzDescribe(f *testing.F) {
	for _, seed := range []string{`int f() { return system("\"1"); }\`, "\x7fELF\x02\x01\x01", "!<arch>\n", "BC\xc0\xde"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c := describe(data)
		code, rest := c.Sizes()
		assert.LessOrEqual(t, code+rest, c.Size)
		for _, name := range c.Dangerous {
			assert.Contains(t, string(data), strings.TrimSuffix(name, "("))
		}
	})
}

func TestDangerousNamesAreTheVocabularys(t *testing.T) {
	c := describe([]byte(`__attribute__((constructor)) void f() { wordexp(s); setgid (0); unlink(p); puts("system"); }
		void g() { fopen(p, "r"); list.remove(1); node->clone(); kill(0, 0); }`))
	assert.Equal(t, []string{"constructor(", "wordexp(", "setgid(", "unlink(", "system"}, c.Dangerous)
}
