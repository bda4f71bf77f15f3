package archive_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/source"
)

const buildinfo = `Format: 1.0
Source: fern (1:2-1)
Version: 1:2-1+b1
Build-Date: Sun, 01 Mar 2026 12:00:00 +0100
Installed-Build-Depends:
 g++ (= 4:14.2.0-1),
 libc6:i386 (= 2.41~rc-1)
`

var builtFern = source.Package{Name: "fern", Version: "1:2-1"}

func TestBuildinfoIsReadHoweverItWasSaved(t *testing.T) {
	for _, text := range []string{buildinfo, "\ufeff" + strings.ReplaceAll(buildinfo, "\n", "\r\n"), "\n" + strings.Replace(buildinfo, "Build-Date", "BUILD-DATE", 1) + "\n\n"} {
		info, err := archive.ParseBuildinfo([]byte(text), builtFern)
		require.NoError(t, err)
		assert.Equal(t, []source.Dependency{{Name: "g++", Version: "4:14.2.0-1"}, {Name: "libc6", Version: "2.41~rc-1"}}, info.Installed)
		assert.Equal(t, 11, info.Date.UTC().Hour())
	}
}

func TestABadBuildinfoSaysWhy(t *testing.T) {
	for part, want := range map[string]string{"fern": "and not of fern", "Mar": "is no date", "(= 4": "NAME (= VERSION)", "Installed": "has no Installed-Build-Depends"} {
		_, err := archive.ParseBuildinfo([]byte(strings.Replace(buildinfo, part, "x", 1)), builtFern)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzBuildinfo(f *testing.F) {
	f.Add([]byte(buildinfo))
	f.Fuzz(func(t *testing.T, text []byte) {
		info, err := archive.ParseBuildinfo(text, builtFern)
		assert.Equal(t, err == nil, len(info.Installed) > 0)
		for _, d := range info.Installed {
			assert.False(t, strings.ContainsAny(d.Name+d.Version, "/ \n"), d)
		}
	})
}
