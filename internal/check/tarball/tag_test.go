package tarball

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
)

func TestTagFor(t *testing.T) {
	tags := strings.Fields("v1.2 v1.2.1 v11.2 debian/1.2-1 R_2_6_0 fern2-3.0 v4.0-rc1 v4.0 r58 OpenFern_1_1_1w 5.0-RELEASE")
	for version, want := range map[string]string{
		"1.2": "v1.2", "1.2+dfsg1": "v1.2", "9+really1.2.1": "v1.2.1", "2.6.0": "R_2_6_0", "3.0": "fern2-3.0", "4.0~rc1": "v4.0-rc1", "4.0": "v4.0",
		"58": "r58", "1.1.1w": "OpenFern_1_1_1w", "5.0": "5.0-RELEASE", "2.1": "", "12": "", "~": "",
	} {
		assert.Equal(t, want, tagFor(tags, "fern2", version), version)
	}
}

func TestChangedBuildFilesStrayFirst(t *testing.T) {
	tag := listing{"main.c": "a", "util.c": "b", "omitted": "c"}
	tarball := listing{"main.c": "a", "util.c": "x", "AUTHORS": "d", "configure": "x", "Makefile.in": "e", "install-sh": "f", "m4/host.m4": "x"}
	generated := listing{"configure": "g", "Makefile.in": "e", "m4/host.m4": "h"}
	assert.Equal(t, report.Strays{
		Count: 4, GeneratedCount: 2, Generated: []string{"Makefile.in", "install-sh"},
		Files: []report.Stray{
			{Path: "m4/host.m4", How: report.UnlikeGenerated, Changed: true},
			{Path: "util.c", How: report.UnlikeTag, Changed: true},
			{Path: "configure", How: report.UnlikeGenerated, Changed: true},
			{Path: "AUTHORS", How: report.NotInTag},
		},
	}, strays(tarball, tag, generated, listing{"AUTHORS": "d"}, map[digest.Digest]bool{"f": true}))
}

func FuzzTagFor(f *testing.F) {
	f.Add("c++", "1.2~rc1", "v1.2-rc1")
	f.Fuzz(func(t *testing.T, name, version, tag string) {
		assert.Contains(t, []string{"", tag}, tagFor([]string{tag}, strings.ToValidUTF8(name, ""), version))
	})
}
