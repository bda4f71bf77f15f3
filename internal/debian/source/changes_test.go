package source_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
)

var (
	dscLine      = fmt.Sprintf(" %s %d hello_1.0.dsc\n", digest.Of([]byte(cleanDSC)), len(cleanDSC))
	cleanChanges = "Source: hello\nVersion: 1.0\nArchitecture: source\nDistribution: unstable\nUrgency: high\n" +
		"Checksums-Sha256:\n" + dscLine + tarballLine
)

func writeChanges(tb testing.TB, text string) string {
	tb.Helper()
	path := filepath.Join(filepath.Dir(writeDSC(tb, "hello_1.0.dsc", cleanDSC)), "hello.changes")
	require.NoError(tb, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestReadChangesReadsEverySpelling(t *testing.T) {
	for name, text := range map[string]string{
		"clean":        cleanChanges,
		"signed":       string(archivetest.Clearsign(t, []byte(cleanChanges), archivetest.NewKey(t))),
		"Windows":      "\ufeff\r\n" + strings.ReplaceAll(cleanChanges, "\n", "\r\n"),
		"lower case":   strings.ToLower(cleanChanges),
		"loud urgency": strings.Replace(cleanChanges, "high", "HIGH (security)", 1),
	} {
		t.Run(name, func(t *testing.T) {
			path := writeChanges(t, text)
			got, err := source.ReadChanges(path)
			require.NoError(t, err)
			assert.Equal(t, source.Changes{
				Source: "hello", Version: "1.0", Distribution: "unstable", Urgency: "high",
				DSC: filepath.Join(filepath.Dir(path), "hello_1.0.dsc"),
			}, got)
		})
	}
}

func TestReadChangesOfARebuild(t *testing.T) {
	got, err := source.ReadChanges(writeChanges(t, "Source: hello (1.0)\nVersion: 1.0+b1\nArchitecture: amd64\nDistribution: sid\n"+
		"Checksums-Sha256:\n "+tarballSum+" 20 hello_1.0+b1_amd64.deb\n"))
	require.NoError(t, err)
	debs := []source.File{{Name: "hello_1.0+b1_amd64.deb", Size: 20, SHA256: digest.Digest(tarballSum)}}
	assert.Equal(t, source.Changes{Source: "hello", Version: "1.0", Distribution: "sid", Debs: debs}, got)
}

func TestReadChangesRefuses(t *testing.T) {
	for want, edit := range map[string][2]string{
		"does not match its checksum": {string(digest.Of([]byte(cleanDSC))), tarballSum},
		"other.dsc is missing":        {"hello_1.0.dsc", "other.dsc"},
		"not a plain file name":       {"hello_1.0.dsc", "../hello_1.0.dsc"},
		"lists 0 .dsc files":          {dscLine, ""},
		"lists 2 .dsc files":          {dscLine, dscLine + dscLine},
		`describes "hello 0:1.0"`:     {"Version: 1.0", "Version: 2.0"},
		"no Distribution field":       {"Distribution: unstable\n", ""},
		"not the name of a suite":     {"unstable", "\x1b[2J"},
		"not a package name":          {"Source: hello", "Source: ../hello"},
		"no Checksums-Sha256 field":   {"Checksums-Sha256", "Files"},
		"larger than the limit":       {"Urgency", strings.Repeat("#\n", source.MaxDSCSize/2) + "Urgency"},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := source.ReadChanges(writeChanges(t, strings.Replace(cleanChanges, edit[0], edit[1], 1)))
			assert.ErrorContains(t, err, want)
		})
	}
}

func FuzzReadChanges(f *testing.F) {
	f.Add(cleanChanges)
	f.Add(strings.Replace(cleanChanges, "hello\n", "hello (1.0)\n", 1))
	f.Fuzz(func(t *testing.T, text string) {
		path := writeChanges(t, text)
		got, err := source.ReadChanges(path)
		if err != nil {
			return
		}
		assert.NoError(t, source.CheckName(got.Source))
		assert.NoError(t, source.CheckVersion(got.Version))
		assert.Contains(t, []string{"", filepath.Join(filepath.Dir(path), "hello_1.0.dsc")}, got.DSC)
	})
}
