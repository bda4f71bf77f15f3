package main

import (
	"context"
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
	"lilygate/internal/state/journal"
)

// browser is a Chromium that can reach no host but this one.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

// load does something that leads to a page, and returns that page's status.
func (b browser) load(steps ...chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.ctx, steps...)
	require.NoError(b.t, err)
	return int(response.Status)
}

func evaluate[T any](b browser, format string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	require.NoError(b.t, err)
	return value
}

// text returns that of every element that a selector picks.
func (b browser) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, `[...document.querySelectorAll(%q)].map(e => e.textContent).join("\n")`, selector)
}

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

	b := newBrowser(t)
	assert.Equal(t, 401, b.load(chromedp.Navigate(page)))
	assert.NotContains(t, b.text("body"), "sprout")
	assert.Equal(t, 200, b.load(chromedp.Navigate(strings.TrimSpace(s.ok("login").stdout))))
	assert.Equal(t, 200, b.load(chromedp.KeyEvent("j"+kb.Enter)), "the keyboard opens the first report")

	assert.Equal(t, "On one input, 1.1 deletes /tmp/precious; 1.0 does not.", b.text("h1"))
	assert.Equal(t, plantedName, b.text(".finding .file"))
	assert.Contains(t, b.text(".impact code"), `/* </code><script>alert(2)</script> \u202e */`)
	assert.Contains(t, b.text(".input"), "<hr>")
	assert.Contains(t, b.text(".hex"), "3c 68 72 3e")
	assert.Empty(t, evaluate[[]string](b, `[...document.querySelectorAll("body img, body script, body hr")].map(e => e.outerHTML)`))
	assert.Contains(t, b.text(".calls .odd"), "unlink(/tmp/precious)")
	assert.Contains(t, b.text(".unrun code"), "too long")
	assert.Contains(t, b.text(".plot"), "Changed lines that ran")
	b.do(chromedp.EmulateViewport(360, 740))
	assert.LessOrEqual(t, evaluate[int](b, "document.documentElement.scrollWidth"), 360, "it fits a phone")

	assert.Equal(t, 200, b.load(chromedp.SendKeys(chromedp.CSS("#reason"), "It deletes a file."), chromedp.Click(chromedp.CSS("#reject"))))
	assert.Contains(t, b.text("#standing"), "Held: a reviewer rejected it.")
	assert.Contains(t, b.text("#history"), "It deletes a file.")
	assert.Contains(t, readFile(t, hints), "\nblock sprout\n")
	assert.Equal(t, 1, s.run("gate", "sprout=1.1").status)

	// The rejected release ships all the same, and another follows it.
	b.load(chromedp.Navigate("http://" + address))
	assert.Contains(t, b.text("main"), "Nothing needs a decision.")
	s.Publish("incoming", fixture.Sprout(t, "1.2", backdoor))
	s.Publish("shipped", rejected)
	s.ok("enqueue", "sprout=1.2")
	b.do(chromedp.WaitReady(chromedp.CSS(`#running .campaign a[href="/packages/sprout"]`)))
	second := d.await(journal.Concluded, "sprout 1.2")
	require.Equal(t, "suspicious", second["verdict"], second["message"])
	b.load(chromedp.Reload())
	b.load(chromedp.Click(chromedp.CSS("[data-row]")))
	assert.Equal(t, "On one input, 1.2 deletes /tmp/precious; 1.0 does not.", b.text("h1"))
	assert.Contains(t, readFile(t, hints), "\nblock sprout\n")

	assert.Equal(t, 200, b.load(chromedp.SendKeys(chromedp.CSS("#reason"), "Its own file."), chromedp.Click(chromedp.CSS("#accept"))))
	assert.Contains(t, b.text("#standing"), "Passes: a reviewer accepted it.")
	assert.NotContains(t, readFile(t, hints), "sprout")
	s.ok("gate", "sprout=1.2")
	b.load(chromedp.Click(chromedp.CSS(".opening a.name")))
	assert.Equal(t, "1.0\n1.2", b.text(".growth tbody td:first-child"), "one corpus was discarded, and the other promoted")

	file := filepath.Join(t.TempDir(), "report.html")
	require.NoError(t, os.WriteFile(file, []byte(s.ok("report", "show", first["report"].(string), "--format", "html").stdout), 0o600))
	d.stop()
	b.do(chromedp.Navigate("file://" + file))
	assert.Equal(t, plantedName, b.text(".finding .file"))
	assert.Equal(t, "700", evaluate[string](b, `getComputedStyle(document.querySelector(".impact code")).fontWeight`), "its policy lets its style in")
	s.ok("check")
}
