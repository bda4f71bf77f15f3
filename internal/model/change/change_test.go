package change

import (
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
