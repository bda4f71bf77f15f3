package archive_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive"
)

func TestUbuntusPocketsLieOnOneAnother(t *testing.T) {
	privateApt(t, map[string]string{
		"etc/os-release":       ubuntuHost,
		"etc/apt/sources.list": "deb http://mirror.example.org/ubuntu noble main universe\n",
	})
	for _, want := range [][]string{
		{"noble-proposed", "noble-updates", "noble-security", "noble"},
		{"noble-backports", "noble-updates", "noble-security", "noble"},
	} {
		top, err := archive.HostSuite(t.Context(), want[0])
		require.NoError(t, err)
		var chain []string
		for suite := &top; suite != nil; suite = suite.Base {
			chain = append(chain, suite.Name)
			assert.Equal(t, []string{"main", "universe"}, suite.Components)
		}
		assert.Equal(t, want, chain)
	}
}
