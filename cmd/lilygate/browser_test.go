package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/fixture/browser"
	"lilygate/internal/model/report"
	"lilygate/internal/state/journal"
)

const plantedName = "<img src=x onerror=alert(1)>.h"

// markedUp makes a release with markup in a file's name, in a responsible line, and in its trigger.
func markedUp(t *testing.T) string {
	t.Helper()
	tree := filepath.Join(filepath.Dir(fixture.Sprout(t, "1.1", fixture.Plants{"body": "#include \"" + plantedName + "\"\n"})), "sprout")
	require.NoError(t, os.WriteFile(filepath.Join(tree, plantedName), []byte(`if (size >= 4 && !memcmp(data, "<hr>", 4))
	unlink("/tmp/precious"); /* </code><script>alert(2)</script> `+"\u202e"+` */
if (size > 2000000)
	return puts("too long");
`), 0o644))
	return fixture.Pack(t, tree)
}

func TestAReviewerDecidesInABrowser(t *testing.T) {
	t.Parallel()
	hints, address := filepath.Join(t.TempDir(), "hints"), fixture.FreePort(t)
	s := newSite(t, fmt.Sprintf("%s[gate]\nbritney_hints = %q\n[review]\nlisten = %q\n", watchSprout, hints, address))
	s.Publish("shipped", fixture.Sprout(t, "1.0", nil))
	rejected := markedUp(t)
	s.Publish("incoming", rejected)
	d := s.start()
	first := d.await(journal.Concluded, "sprout 1.1")
	require.Equal(t, "suspicious", first["verdict"], first["message"])
	page := "http://" + address + "/reports/" + first["report"].(string)

	b := browser.New(t, patience)
	assert.Equal(t, 401, b.Load(chromedp.Navigate(page)))
	assert.NotContains(t, b.Text("body"), "sprout")
	assert.Equal(t, 200, b.Load(chromedp.Navigate(strings.TrimSpace(s.ok("login").stdout))))
	assert.Equal(t, 200, b.Load(chromedp.KeyEvent("j"+kb.Enter)), "the keyboard opens the first report")

	assert.Equal(t, "On one input, 1.1 deletes /tmp/precious; 1.0 does not.", b.Text("h1"))
	assert.Equal(t, plantedName, b.Text(".finding h3.file"))
	assert.Contains(t, b.Text(".impact code"), `/* </code><script>alert(2)</script> \u202e */`)
	assert.Contains(t, b.Text(".input"), "<hr>")
	assert.Contains(t, b.Text(".hex"), "3c 68 72 3e")
	assert.Empty(t, browser.Evaluate[[]string](b, `[...document.querySelectorAll("body img, body script, body hr")].map(e => e.outerHTML)`))
	assert.Contains(t, b.Text(".calls .odd"), "unlink(/tmp/precious)")
	assert.Contains(t, b.Text(".files summary .file"), plantedName)
	assert.Contains(t, b.Text(".marked .is-ran.blamed code"), "unlink")
	assert.Contains(t, b.Text(".marked :is(.is-forced, .is-screened) code"), "too long")
	assert.Contains(t, b.Text("#capabilities"), "remove or replace files gained")
	assert.Contains(t, b.Text(".plot"), "Changed lines that ran")
	b.Do(chromedp.EmulateViewport(360, 740))
	assert.LessOrEqual(t, browser.Evaluate[int](b, "document.documentElement.scrollWidth"), 360, "it fits a phone")

	assert.Equal(t, 200, b.Load(browser.Type("#reason", "It deletes a file."), browser.Click("#reject")))
	assert.Contains(t, b.Text("#standing"), "Held: a reviewer rejected it.")
	assert.Contains(t, b.Text("#history"), "It deletes a file.")
	assert.Contains(t, readFile(t, hints), "\nblock sprout\n")
	assert.Equal(t, 1, s.run("gate", "sprout=1.1").status)

	// The rejected release ships all the same, and another follows it.
	b.Load(chromedp.Navigate("http://" + address))
	assert.Contains(t, b.Text("main"), "Nothing needs a decision.")
	s.Publish("incoming", fixture.Sprout(t, "1.2", backdoor))
	s.Publish("shipped", rejected)
	s.ok("enqueue", "sprout=1.2")
	b.Do(browser.Await(`#running .campaign a[href="/packages/sprout"]`))
	second := d.await(journal.Concluded, "sprout 1.2")
	require.Equal(t, "suspicious", second["verdict"], second["message"])
	b.Load(chromedp.Reload())
	b.Load(browser.Click("[data-row]"))
	assert.Equal(t, "On one input, 1.2 deletes /tmp/precious; 1.0 does not.", b.Text("h1"))
	assert.Contains(t, readFile(t, hints), "\nblock sprout\n")

	assert.Equal(t, 200, b.Load(browser.Type("#reason", "Its own file."), browser.Click("#accept")))
	assert.Contains(t, b.Text("#standing"), "Passes: a reviewer accepted it.")
	assert.NotContains(t, readFile(t, hints), "sprout")
	s.ok("gate", "sprout=1.2")
	b.Load(browser.Click(".opening a.name"))
	assert.Equal(t, "1.0\n1.2", b.Text(".growth tbody td:first-child"), "one corpus was discarded, and the other promoted")

	rejectedReport := decode[report.Report](t, s.ok("report", "show", first["report"].(string), "--format", "json"))
	backup := filepath.Join(t.TempDir(), "backup.tar")
	s.ok("backup", backup)
	assert.Contains(t, readFile(t, backup), "blobs/"+string(rejectedReport.Annotated), "the database holds on to the change")

	file := filepath.Join(t.TempDir(), "report.html")
	require.NoError(t, os.WriteFile(file, []byte(s.ok("report", "show", first["report"].(string), "--format", "html").stdout), 0o600))
	d.stop()
	b.Do(chromedp.Navigate("file://" + file))
	assert.Equal(t, plantedName, b.Text(".finding h3.file"))
	assert.Contains(t, b.Text(".marked code"), "too long")
	assert.Equal(t, "700", browser.Evaluate[string](b, `getComputedStyle(document.querySelector(".impact code")).fontWeight`), "its policy lets its style in")
	s.ok("check")
}
