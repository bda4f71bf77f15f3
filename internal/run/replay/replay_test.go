package replay

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/digest"
	"lilygate/internal/run/objfile"
)

func TestJustTheCommandsBehindAContentAreChosen(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := NewRecorder(t.TempDir(), nil)
		contents, sources := []digest.Digest{r.single([]byte("source"))}, map[digest.Digest][]digest.Digest{}
		for range 20 {
			members := make([]digest.Digest, 1+random.IntN(3))
			for i := range members {
				members[i] = contents[random.IntN(len(contents))]
			}
			made := r.library(members)
			contents, sources[made] = append(contents, made), members
		}
		var want []int
		var follow func(digest.Digest)
		follow = func(d digest.Digest) {
			for _, member := range sources[d] {
				want = append(want, r.Makers[d])
				follow(member)
			}
		}
		wanted := contents[1+random.IntN(20)]
		follow(wanted)
		order, err := r.behind([]digest.Digest{wanted})
		require.NoError(t, err)
		assert.Equal(t, slices.Compact(slices.Sorted(slices.Values(want))), order, "seed %d", seed)
	}
}

func TestABuildPastTheLimitHasNoRecord(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "record")
	for size, loads := range map[int]bool{maxRecord: true, maxRecord + 1: false} {
		r := NewRecorder(dir, nil)
		r.add(command{Args: []string{"cc"}})
		r.grow(size - r.recordBytes)
		r.Finish()
		assert.Equal(t, loads, new(record).load(dir) == nil)
	}
	r := NewRecorder(dir, nil)
	r.keptBytes = maxKept
	r.single([]byte("x"))
	r.Finish()
	assert.NoDirExists(t, dir)
}

func TestANameIsMentionedOnlyAsAWord(t *testing.T) {
	for text, want := range map[string]bool{
		"libz.so": true, "\x00libz.so.1\x00": true, "/usr/lib/libz.so": true, "mylibz.so libz.so": true,
		"mylibz.so": false, "libz.source": false, "": false,
	} {
		assert.Equal(t, want, mentions([]byte(text), "libz.so"), "%q", text)
	}
}

func TestNoPathLeadsOutOfTheTree(t *testing.T) {
	for name, want := range map[string]bool{
		"/build/source/a/../b.h": true, "/tmp/a.h": true,
		"/build": false, "/builder/a": false, "/build/../proc/self/mem": false, "/build/../tmp/a": false, "/usr/../build/a": false,
	} {
		assert.Equal(t, want, isInside(name), name)
	}
}

func FuzzContent(f *testing.F) {
	program, err := os.ReadFile("/bin/true")
	require.NoError(f, err)
	header := func(name string, size int) string { return fmt.Sprintf("%-48s%-10d`\n", name, size) }
	f.Add(program)
	f.Add([]byte(thinMagic + header("//", 8) + "a/b.o/\n\n" + header("/0", 100)))
	f.Add([]byte(objfile.ArchiveMagic + header("a.o/", 2) + "ab"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if mark := fingerprint(data); mark != "" {
			assert.NoError(t, mark.Check())
		}
		isCompiled(data)
		objects, _ := objectsOf(data)
		assert.LessOrEqual(t, len(slices.Concat(objects...)), len(data))
		if strings.HasPrefix(string(data), thinMagic) {
			assert.NotContains(t, strings.Join(thinNames(data), ""), "\n")
		}
	})
}
