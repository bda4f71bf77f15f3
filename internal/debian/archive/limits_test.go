package archive_test

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/debian/dists"
)

func TestLimitsOfASuite(t *testing.T) {
	f := newFixture(t)
	f.Publish("stable")
	sparse := func(name string, size int64) string {
		f.Write(name, nil)
		require.NoError(t, os.Truncate(f.Path(name), size))
		return f.Path(name)
	}
	sparse("dists/huge/InRelease", 16<<20+1)
	keyed, deep := f.suite("stable"), f.suite("stable")
	keyed.Keyrings = []string{sparse("huge.gpg", 16<<20+1)}
	for range 9 {
		deep.Base = new(deep)
	}
	f.snapshot(*deep.Base)
	for want, suite := range map[string]dists.Suite{
		"InRelease: content is too large: the limit is 16384 KiB": f.suite("huge"),
		"huge.gpg: content is too large: the limit is 16384 KiB":  keyed,
		"more than 8 bases": deep,
	} {
		_, err := f.client.Read(t.Context(), suite, nil)
		assert.ErrorContains(t, err, want)
	}
	_, err := f.client.ReadBuildinfo(t.Context(), dists.History{Buildinfo: sparse("huge.buildinfo", 4<<20+1)}, builtFern)
	assert.ErrorContains(t, err, "the limit is 4096 KiB")
}

// refusal publishes a file as the Sources index, and returns why that cannot be read.
func (f *fixture) refusal(extension, packed string) error {
	f.t.Helper()
	f.PublishRelease("stable", archivetest.Release{Compression: "plain", Indexes: map[string]string{"main/source/Sources" + extension: packed}})
	_, err := f.client.Sources(f.t.Context(), f.snapshot(f.suite("stable")), everything)
	return err
}

func TestAnIndexBombIsRefused(t *testing.T) {
	err := newFixture(t).refusal(".zst", indexBomb(t, ".zst"))
	assert.ErrorContains(t, err, "the limit is 1024 MiB unpacked")
}

// indexBomb unpacks to 1025 stanzas of 1 MiB.
func indexBomb(tb testing.TB, extension string) string {
	tb.Helper()
	stanza := archivetest.Compress(tb, []byte("a: "+strings.Repeat("a", 1<<20)+"\n\n"), extension)
	return strings.Repeat(string(stanza), 1025)
}

func TestAStanzaLargerThanAnIndexHidesNoOther(t *testing.T) {
	f := newFixture(t)
	pack := func(text string) string { return string(archivetest.Compress(t, []byte(text), ".zst")) }
	index := pack(f.stanza("aa", "1")+"\nPackage: huge\nField: ") + archivetest.Bomb(t, ".zst") + pack("\n\n"+f.stanza("zz", "1"))
	f.PublishRelease("stable", archivetest.Release{
		Compression: "plain", Indexes: map[string]string{"main/source/Sources.zst": index},
		Edit: func(text string) string {
			return text + " " + strings.Repeat("0", 64) + " 1073750000 main/source/Sources\n"
		},
	})
	packages, err := f.client.Sources(t.Context(), f.snapshot(f.suite("stable")), everything)
	assert.Subset(t, names(packages), []string{"aa 1", "zz 1"})
	assert.ErrorContains(t, err, "larger than 16 MiB")
}

// Each header asks for the least window over 256 MiB.
func TestAnIndexCannotAskForMoreMemory(t *testing.T) {
	f := newFixture(t)
	assert.ErrorContains(t, f.refusal(".zst", "\x28\xb5\x2f\xfd\x00\x91\x01\x00\x00"), "the limit is 256 MiB")

	packed := archivetest.Compress(t, []byte("text"), ".xz")
	block := packed[12:]
	block[4] = 33
	binary.LittleEndian.PutUint32(block[8:], crc32.ChecksumIEEE(block[:8]))
	assert.ErrorContains(t, f.refusal(".xz", string(packed)), "The limit is 256 MiB")

	packed = archivetest.Compress(t, []byte("text"), ".lzma")
	binary.LittleEndian.PutUint32(packed[1:], 384<<20)
	assert.ErrorContains(t, f.refusal(".lzma", string(packed)), "The limit is 256 MiB")
}

func BenchmarkLimitIndexSize(b *testing.B) {
	for _, extension := range []string{".xz", ".gz", ".bz2"} {
		b.Run(extension, func(b *testing.B) {
			f, bomb := newFixture(b), indexBomb(b, extension)
			for b.Loop() {
				assert.ErrorContains(b, f.refusal(extension, bomb), "the limit is 1024 MiB unpacked")
			}
		})
	}
}

func BenchmarkLimitStanzas(b *testing.B) {
	var index strings.Builder
	for i := range 1_000_001 {
		fmt.Fprintf(&index, "Package: p%d\n\n", i)
	}
	f := newFixture(b)
	for b.Loop() {
		assert.ErrorContains(b, f.refusal("", index.String()), "the limit is 1000000 packages")
	}
}
