package usrmerge

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPath(t *testing.T) {
	for name, want := range map[string]string{
		"/bin/sh": "/usr/bin/sh", "/lib64": "/usr/lib64", "/usr/bin/sh": "/usr/bin/sh", "/library/a": "/library/a", "/etc/bin": "/etc/bin",
	} {
		assert.Equal(t, want, Path(name))
	}
}
