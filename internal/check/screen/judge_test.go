package screen

import (
	"archive/tar"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/check"
	"lilygate/internal/digest"
	"lilygate/internal/run/manifest"
)

// shipmentOf reads two versions, each of one package whose files are all executable.
func shipmentOf(older, newer map[string]string) *shipment {
	buildOf := func(files map[string]string) build {
		b := build{readings: map[key]reading{}}
		for name, text := range files {
			e := manifest.Entry{Name: manifest.Name{Package: "oak", Path: name}, Mode: 0o755}
			e.Digest = digest.Of([]byte(text))
			b.files, b.readings[keyOf(e)] = append(b.files, e), readFile(e, []byte(text))
		}
		return b
	}
	s := &shipment{task: Task{Builds: check.Builds{Old: &check.Side{}}}, older: []build{buildOf(older)}, newer: []build{buildOf(newer)}}
	for _, e := range s.newer[0].files {
		if older[e.Path] != newer[e.Path] {
			s.changed = append(s.changed, changedFile{Entry: e, reading: s.newer[0].readings[keyOf(e)]})
		}
	}
	return s
}

func TestOneMorePlainEvalHoldsOnlyASmallRelease(t *testing.T) {
	const before = "#!/bin/sh\neval \"$1\"\n"
	for name, c := range map[string]struct {
		added, others string
		held          bool
	}{
		"alone":             {`eval "$2"`, "", true},
		"among much else":   {`eval "$2"`, "/usr/share/oak/%d", false},
		"among manuals":     {`eval "$2"`, "/usr/share/doc/oak/%d", true},
		"of what's decoded": {`eval "$(echo "$2" | base64 -d)"`, "/usr/share/oak/%d", true},
	} {
		newer := map[string]string{"/usr/bin/oak": before + c.added}
		for i := 0; i < manyFiles && c.others != ""; i++ {
			newer[fmt.Sprintf(c.others, i)] = "data"
		}
		held, _ := shipmentOf(map[string]string{"/usr/bin/oak": before}, newer).gains()
		assert.Equal(t, c.held, len(held) > 0, name)
	}
}

func TestATestsDataIsNoNewForm(t *testing.T) {
	for name, isNew := range map[string]bool{
		"/usr/share/gocode/src/oak/testdata/a.lua": false, "/usr/share/doc/oak/examples/a.lua": false,
		"/usr/share/gocode/src/oak/a.lua": true, "/usr/lib/oak/tests/a.lua": true,
	} {
		var o Outcome
		shipmentOf(nil, map[string]string{name: "#!/usr/bin/lua\n"}).account(&o)
		assert.Equal(t, isNew, o.Rows.Files[0].NewForm, name)
	}
}

func TestALinkToAnotherBuildsDataIsUnexamined(t *testing.T) {
	for name, isUnread := range map[string]bool{"/usr/lib/oak/a.py": true, "/usr/lib/oak/a.dat": false} {
		link := manifest.Entry{Name: manifest.Name{Path: name}, Type: tar.TypeSymlink, Link: "../../share/oak/a.txt"}
		builds := shipmentOf(nil, map[string]string{"/usr/share/oak/a.txt": "text"}).newer
		builds = append(builds, build{files: manifest.Manifest{link}, readings: map[key]reading{}})
		markLinksAcross(builds)
		assert.Equal(t, isUnread, builds[1].readings[keyOf(builds[1].files[0])].Unread != "", name)
	}
}
