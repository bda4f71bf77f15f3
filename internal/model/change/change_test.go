package change

import (
	"math"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestResolveFindsCopies(t *testing.T) {
	c := Change{Tree: []string{"a/tests/main.c", "b/tests/main.c", "core/lib/parse.c", "lapi.c", "src/lapi.c", "win32/config.h"}}
	for path, want := range map[string]string{
		"src/lapi.c": "src/lapi.c", "debian/build/src/lapi.c": "src/lapi.c", "obj/lapi.c": "lapi.c", "obj/config.h": "",
		"copy/lib/parse.c": "core/lib/parse.c", "copy/tests/main.c": "",
	} {
		got, _ := c.Resolve(path)
		assert.Equal(t, want, got, path)
	}
}

func TestANulByteHidesNoSource(t *testing.T) {
	c := Change{
		Ranges: map[string][]Range{"a.c": {{First: 2, Last: 4}}, "huge.c": {{First: 1, Last: math.MaxInt32}}, "a.png": {{First: 1, Last: 9}}},
		Binary: map[string]bool{"a.c": true, "huge.c": true, "a.png": true},
	}
	c.TakeAsText(func(file string) bool { return path.Ext(file) == ".c" })
	assert.Equal(t, map[string]bool{"huge.c": true, "a.png": true}, c.Binary)
	assert.Equal(t, 3, c.Lines)
}
