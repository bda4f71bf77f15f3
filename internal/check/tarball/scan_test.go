package tarball

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
)

var (
	anySum    = digest.Of(nil)
	newerScan = "<dehs>\n<debian-mangled-uversion>1.0</debian-mangled-uversion><upstream-version>1.1</upstream-version>\n" +
		"<status>newer package available</status></dehs>\n\nstatus 0\narchive " + string(anySum) + " fern 1.1.tar.gz\n"
	packedFern = "dropped a.patch\nversion 1.1-0~lilygate1\nfile " + string(anySum) + " 0 fern.dsc\nfile " + string(anySum) + " 0 fern.tar.gz\n"
)

func TestParseScan(t *testing.T) {
	for _, status := range []string{"newer package available", "package available"} {
		got, err := parseScan(strings.Replace(newerScan, "newer package available", status, 1), true)
		require.NoError(t, err)
		assert.Equal(t, scan{newer: true, version: "1.1", archives: []upstreamArchive{{name: "fern 1.1.tar.gz", sum: anySum}}}, got)
	}
	for want, edit := range map[string][2]string{
		"no readable report":     {"<dehs>", "Can't locate Moo.pm"},
		"could not fetch":        {"status 0", "status 1"},
		"uscan failed":           {"status 0", "status 25"},
		"needs a uversionmangle": {">1.1<", ">1.1/../..<"},
		"needs a filenamemangle": {"fern 1.1", "../fern"},
		"1 archives, not 2":      {"</dehs>", `<component id="moss"></component></dehs>`},
		"not a component's name": {"</dehs>", `<component id=".."></component></dehs>`},
		`"<b> [2J`:               {"</dehs>", "<errors>&amp;lt;b&amp;gt; \x1b[2J\xff</errors></dehs>"},
	} {
		_, err := parseScan(strings.Replace(newerScan, edit[0], edit[1], 1), true)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzParseScan(f *testing.F) {
	f.Add(newerScan)
	f.Fuzz(func(t *testing.T, answer string) {
		got, err := parseScan(answer, true)
		if err != nil || !got.newer {
			return
		}
		assert.NoError(t, source.CheckVersion("0:"+got.version+"-"+revision))
		assert.NotEmpty(t, got.archives)
		for _, archive := range got.archives {
			assert.NotContains(t, archive.component+archive.name, "/")
		}
	})
}

func FuzzParseRelease(f *testing.F) {
	f.Add(packedFern)
	f.Add(strings.Replace(packedFern, "fern.dsc", "../fern.dsc", 1))
	f.Fuzz(func(t *testing.T, answer string) {
		got, _ := parseRelease("fern", answer)
		for _, file := range got.Package.Files {
			assert.NotContains(t, file.Name, "/")
		}
		assert.NotContains(t, strings.Join(got.Dropped, ""), "\x1b")
	})
}
