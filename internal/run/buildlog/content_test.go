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

func TestOnlyDenseCodeIsMinified(t *testing.T) {
	dense := strings.Repeat("function f(a){return g(a,1)};", 20)
	for name, c := range map[string]struct {
		text string
		want bool
	}{
		"one line":        {dense, true},
		"after a licence": {strings.Repeat("// Permission is granted.\n", 20) + dense, true},
		"after padding":   {"x();" + strings.Repeat(" ", 400) + dense, true},
		"line by line":    {strings.ReplaceAll(dense, ";", ";\n"), false},
		"with spaces":     {strings.Repeat("if (a) { b = f(a, 1); } ", 30), false},
		"a table":         {strings.Repeat(`{"a":[1,2,3]},`, 90), false},
		"bytes":           {strings.Repeat(`\x01\x02\x03\x04\x05\x06\x07\x08\x0b\x0c\x0e\x01(;`, 20), false},
	} {
		assert.Equal(t, c.want, describe([]byte(c.text)).Minified, name)
	}
}

func TestAGoObjectIsTheSameUnderAnotherBuildID(t *testing.T) {
	object := func(id, code string) []Piece {
		return pieces([]byte("go object linux\nbuild id \"" + id + "\"\n\n!\n" + code))
	}
	assert.Equal(t, object("a", "code"), object("b", "code"))
	assert.NotEqual(t, object("a", "code"), object("a", "other"))
}

func FuzzDescribe(f *testing.F) {
	for _, seed := range []string{`int f() { return system("\"1"); }\`, "\x7fELF\x02\x01\x01", "!<arch>\n", "BC\xc0\xde", "go object \nbuild id \n!"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c := describe(data)
		code, rest := c.Sizes()
		assert.LessOrEqual(t, code+rest, c.Size)
		assert.LessOrEqual(t, c.EncodedBytes, c.Size)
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
