package source_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lilygate/internal/debian/source"
	_ "lilygate/internal/fixture/seeded"
)

func TestCompareAgreesWithDpkg(t *testing.T) {
	version := rapid.StringMatching(`([01]:)?[01][01a.+~]{0,3}(-[01a~]{1,2})?`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := version.Draw(t, "a"), version.Draw(t, "b")
		require.NoError(t, source.CheckVersion(a))
		relation := []string{"lt", "eq", "gt"}[source.Compare(a, b)+1]
		require.NoError(t, exec.CommandContext(t.Context(), "dpkg", "--compare-versions", a, relation, b).Run())
	})
}

func TestCompareOrdersAnyStrings(t *testing.T) {
	text := rapid.StringMatching(`[01a:~ -]{0,4}`)
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := text.Draw(t, "a"), text.Draw(t, "b"), text.Draw(t, "c")
		require.Equal(t, source.Compare(a, b), -source.Compare(b, a))
		if source.Compare(a, b) <= 0 && source.Compare(b, c) <= 0 {
			require.LessOrEqual(t, source.Compare(a, c), 0)
		}
	})
}

func TestUpstream(t *testing.T) {
	for version, want := range map[string]string{
		"1.2": "1.2", "1.2-3+deb12u1": "1.2", "2:1.0-rc1-4": "2:1.0-rc1", "0:1-1": "0:1",
	} {
		assert.Equal(t, want, source.Upstream(version))
	}
}

func TestSyntax(t *testing.T) {
	long := strings.Repeat("1", 2000)
	for _, name := range []string{"0ad", "libpng1.6", "gtk+3.0"} {
		assert.NoError(t, source.CheckName(name))
	}
	for _, name := range []string{"", "a", "-rf", "Hello", "a/b", "a b", "a_b", "ab\n", long} {
		assert.Error(t, source.CheckName(name), name)
	}
	for _, version := range []string{"", "v1", "1-", "1:-1", "+1:1", " 1", "1/2", "1\n", long} {
		assert.Error(t, source.CheckVersion(version), version)
	}
	for _, path := range []string{"/etc", "..", "pool/../../x", "a\nb", "a\\b", "a\xffb", long} {
		_, err := source.CleanPath(path)
		assert.Error(t, err, path)
	}
	path, err := source.CleanPath("./my pool//é/gtk+3.0/")
	require.NoError(t, err)
	assert.Equal(t, "my pool/é/gtk+3.0", path)
}
