package archive_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/digest"
)

// largeSuite has as many sources as Debian, in stanzas of about the same length.
const largeSuite = 38_000

func largeIndex() string {
	var index strings.Builder
	for i := range largeSuite {
		name := fmt.Sprintf("source%d", i)
		fmt.Fprintf(&index, "Package: %s\nVersion: 1.%d-1\nDirectory: pool/main/s/%[1]s\n", name, i)
		for field := range 16 {
			fmt.Fprintf(&index, "Field-%d: about as long as the usual field of %s\n", field, name)
		}
		for _, field := range []string{"Files", "Checksums-Sha256"} {
			index.WriteString(field + ":\n")
			for _, suffix := range []string{".dsc", ".orig.tar.gz", ".debian.tar.xz"} {
				fmt.Fprintf(&index, " %s %d %s%s\n", digest.Key(field, name, suffix), i, name, suffix)
			}
		}
		index.WriteString("\n")
	}
	return index.String()
}

func BenchmarkQuietPoll(b *testing.B) {
	f := newFixture(b)
	// The cost lies in the Release file, and Debian's lists some 1,500 files.
	indexes := map[string]string{}
	for i := range 750 {
		indexes[fmt.Sprintf("main/Contents-%d", i)] = ""
	}
	f.PublishRelease("stable", archivetest.Release{Indexes: indexes})
	last := f.snapshot(f.suite("stable"))
	f.takeRequests()
	b.ReportAllocs()
	for b.Loop() {
		_, err := f.client.Read(b.Context(), f.suite("stable"), last)
		require.NoError(b, err)
	}
	b.ReportMetric(float64(len(f.takeRequests()))/float64(b.N), "requests/op")
}

func BenchmarkSources(b *testing.B) {
	index := largeIndex()
	for _, compression := range []string{"plain", ".xz"} {
		f := newFixture(b)
		f.PublishRelease("stable", archivetest.Release{Indexes: map[string]string{"main/source/Sources": index}, Compression: compression})
		snap := f.snapshot(f.suite("stable"))
		for _, want := range []int{1, largeSuite} {
			b.Run(fmt.Sprintf("%s/%d", strings.TrimPrefix(compression, "."), want), func(b *testing.B) {
				b.SetBytes(int64(len(index)))
				b.ReportAllocs()
				for b.Loop() {
					packages, err := f.client.Sources(b.Context(), snap, func(name string) bool { return want > 1 || name == "source7" })
					require.NoError(b, err)
					require.Len(b, packages, want)
				}
			})
		}
	}
}
