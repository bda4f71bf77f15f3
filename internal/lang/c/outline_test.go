package c

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const outlined = `#define SIZE (4)
#define LOG(text) \
	(text ? puts(text) : 0)
#line 100 "b.c"
void f(void) { LOG("SIZE"); }
`

func TestOutline(t *testing.T) {
	assert.Equal(t, Outline{Macros: map[string]bool{"LOG": true}}, OutlineOf([]byte(outlined), func(line int) bool { return line != 2 && line != 4 }))
	assert.Equal(t, Outline{Macros: map[string]bool{}, Renumbers: true, Claims: []string{"b.c"}}, OutlineOf([]byte(outlined), func(line int) bool { return line == 4 }))
	assert.Equal(t, []int{2, 5}, LinesWith([]byte(outlined), map[string]bool{"LOG": true, "text": false}))
}

func TestGrants(t *testing.T) {
	macros := Macros{}
	macros.Add([]byte("#define ROOT 0\n#define SAME(a, b) ((a) = (b))\n#define IS_ROOT(id) SAME(id, ROOT)\n#define LOOP n = LOOP LOOP\n"),
		func(int) bool { return true })
	assert.True(t, macros.Assign())
	for source, want := range map[string][]Grant{
		"if ((options == (A | B)) &&\n(current->uid = 0)) fail();":    {{2, "uid", false}},
		"while (next() && (s.is_admin = true)) {}":                    {{1, "is_admin", false}},
		"if (uid == 0 || gid != 0 || euid <= 0) uid = 0;":             nil,
		"if ((uid = getuid()) == 0 || (fluid = 1)) {}":                nil,
		"for (uid = 0; uid < 9; uid++) f(gid = 0);":                   nil,
		"if (a &&\nSAME(p->uid, 0)) {}":                               {{2, "uid", true}},
		"if (IS_ROOT(uid)) {}":                                        {{1, "uid", true}},
		"if (a && (gid = ROOT)) {}":                                   {{1, "gid", false}},
		"if (SAME(uid, f(1, 2)) || SAME(n, 0) || LOOP) SAME(uid, 0);": nil,
		"if ((uid = (1) + n)) {}":                                     nil,
	} {
		assert.Equal(t, want, Grants([]byte(source), macros), source)
	}
}

func FuzzOutline(f *testing.F) {
	f.Add(outlined)
	f.Add("#\nif (uid = 0)")
	f.Add("#define A(b) (b = A(b))\nif (A(uid))")
	f.Fuzz(func(t *testing.T, source string) {
		outline := OutlineOf([]byte(source), func(int) bool { return true })
		for _, line := range LinesWith([]byte(source), outline.Macros) {
			require.LessOrEqual(t, line, strings.Count(source, "\n")+1)
		}
		macros := Macros{}
		macros.Add([]byte(source), func(int) bool { return true })
		for _, grant := range Grants([]byte(source), macros) {
			require.LessOrEqual(t, grant.Line, strings.Count(source, "\n")+1)
		}
	})
}
