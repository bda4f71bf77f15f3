package git_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/git"
)

// grown has a branch topic that leaves main at its root, and so many more commits on main.
func grown(tb testing.TB, commits int) *git.Repository {
	tb.Helper()
	r := fixture.NewRepository(tb, tb.TempDir())
	r.Run(fmt.Sprintf(`save; git checkout -q -b topic; save topic
		seq %d | awk '{ print "commit refs/heads/main\ncommitter a <a@example.org> " $1 " +0000\ndata 0" } NR == 1 { print "from topic^" }' | git fast-import --quiet`, commits))
	return open(tb, r.Dir)
}

func TestOnlyTheNearestAncestorsAreListed(t *testing.T) {
	c, err := grown(t, 2000).Resolve("main")
	require.NoError(t, err)
	assert.Len(t, c.Ancestors(2000), 2000)
}

func BenchmarkLimitMergeBase(b *testing.B) {
	r := grown(b, 200_001)
	for b.Loop() {
		for name, base := range map[string]string{"topic": "main", "main": "topic"} {
			c, err := r.Resolve(name)
			require.NoError(b, err)
			_, err = c.Base(base)
			assert.ErrorContains(b, err, "limit of 200000 commits")
		}
	}
}

func TestLevelsOfATree(t *testing.T) {
	r := fixture.NewRepository(t, t.TempDir())
	r.Run(`for levels in 128 129; do dir=$(printf 'a/%.0s' $(seq $levels)); mkdir -p $dir; touch $dir/file; save; done`)
	files, _ := export(t, resolve(t, r.Dir, "HEAD~"))
	assert.Len(t, files, 1)
	_, err := resolve(t, r.Dir, "HEAD").Export(io.Discard, git.RecipeDir)
	assert.ErrorContains(t, err, "128 levels")
}

func TestOnlyTheFirstChecksAreNoted(t *testing.T) {
	r := fixture.NewRepository(t, t.TempDir())
	id := r.Run(`blob=$(echo LLVMFuzzerTestOneInput | git hash-object -w --stdin)
		git commit-tree -m many $(seq -f "100644 blob $blob"$'\t%g.c' 2001 | git mktree)`)
	files, described := export(t, resolve(t, r.Dir, id))
	assert.Len(t, files, 2001)
	assert.Len(t, described.Checks, 2000)
}
