package web

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/fixture/browser"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/auth"
	"lilygate/internal/show/overview"
)

const patience = 10 * time.Minute

func (s *site) signIn(b browser.Browser, name string) {
	s.t.Helper()
	require.Equal(s.t, http.StatusOK, s.open(b, "/login/link/"+s.grant(review.Link, review.Reviewer, name, time.Now())))
}

func (s *site) open(b browser.Browser, path string) int {
	s.t.Helper()
	return b.Load(chromedp.Navigate(s.url + path))
}

// TestReviewersInBrowsers has two reviewers, each with a browser, on a new site for each scene.
func TestReviewersInBrowsers(t *testing.T) {
	first, second := browser.New(t, patience), browser.New(t, patience)
	for name, scene := range map[string]func(*site, browser.Browser, browser.Browser){
		"a refused waiver keeps what was chosen": (*site).refusedWaiver,
		"a waiver is narrowed and withdrawn":     (*site).withdrawnWaiver,
		"an unseen upload is not expedited":      (*site).unseenUpload,
		"a replaced upload says so":              (*site).replacedUpload,
		"a session ends":                         (*site).endedSession,
		"two clicks on a slow line":              (*site).slowLine,
		"a blank reason, Enter and a reload":     (*site).slips,
		"Back":                                   (*site).back,
		"a retest":                               (*site).retest,
		"the keyboard":                           (*site).keyboard,
		"like findings":                          (*site).likeFindings,
		"a large change":                         (*site).largeChange,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.signIn(first.For(t), "first")
			s.signIn(second.For(t), "second")
			scene(s, first.For(t), second.For(t))
		})
	}
}

func (s *site) refusedWaiver(first, second browser.Browser) {
	r := s.file("sprout", 2, "static")
	s.open(first, "/reports/"+r.ID)
	first.Do(browser.Type("#reason", "The sync command."), browser.Click("#waiver"), browser.Click(`[name=finding][value="3"]`), browser.Type("[name=expires]", "in 3"))
	assert.Contains(s.t, first.Text(`label:has([value="3"])`), r.Sentence(r.Findings[2]))

	s.open(second, "/reports/"+r.ID)
	second.Load(browser.Type("#reason", "Once more."), browser.Click("#retest"))
	assert.Equal(s.t, http.StatusConflict, first.Load(browser.Click("#waive")))
	assert.Contains(s.t, first.Text("[role=alert]"), "Meanwhile, second retested sprout 2")
	assert.Equal(s.t, http.StatusOK, first.Load(browser.Click("#waive")))
	waiver := s.decisions()[1]
	assert.Equal(s.t, []any{r.Findings[2].Fingerprint(), 30 * 24 * time.Hour, "The sync command."},
		[]any{waiver.Findings[0], waiver.Expires.Sub(waiver.At), waiver.Reason})
	assert.Empty(s.t, first.Value("#reason"))
}

func (s *site) withdrawnWaiver(first, second browser.Browser) {
	r := s.file("sprout", 2, "static")
	s.open(first, "/reports/"+r.ID)
	for _, function := range []string{"open_editor", "page_output"} {
		assert.Equal(s.t, r.Reason, first.Text("h1"))
		assert.Contains(s.t, first.Text(".narrower"), "It may start a program in "+function)
		first.Load(browser.Type("#reason", "For "+function), browser.Click("#waiver"), browser.Click(".narrower input"), browser.Click("#waive"))
	}
	assert.Equal(s.t, r.Sentence(r.Findings[1]), first.Text("h1"))
	s.open(second, "/")
	assert.Equal(s.t, r.Sentence(r.Findings[1])+" 3 findings, 2 unanswered.", second.Text(".rows .reason"))

	first.Load(browser.Type("#reason", "A mistake."), browser.Click(".withdraw"))
	assert.Equal(s.t, r.Reason, first.Text("h1"))
	assert.Contains(s.t, first.Text("#history"), "first withdrew the waiver of exec by the function open_editor")
	s.open(second, "/packages/sprout")
	assert.Equal(s.t, "It may start a program in page_output.", second.Text("#waivers strong"))
	second.Load(browser.Type("#waivers [name=reason]", "So was this."), browser.Click(".withdraw"))
	assert.Zero(s.t, second.Count("#waivers"))
}

func (s *site) unseenUpload(b, _ browser.Browser) {
	seen, unseen := fixture.Candidate("sprout", 2), fixture.Candidate("sprout", 3)
	unseen.Version = seen.Version
	require.NoError(s.t, s.Store.Nominate([]review.Candidate{seen}, nil, time.Now()))
	s.open(b, "/packages/sprout")
	require.NoError(s.t, s.Store.Nominate([]review.Candidate{unseen}, nil, time.Now()))
	assert.Equal(s.t, http.StatusConflict, b.Load(browser.Type("[name=reason]", "The advisory is out."), browser.Click(".expedite")))
	assert.Contains(s.t, b.Text("[role=alert]"), "has been replaced")
	assert.Equal(s.t, "The advisory is out.", b.Text("#typed"))
	assert.Empty(s.t, s.decisions())
}

func (s *site) replacedUpload(b, _ browser.Browser) {
	s.open(b, "/reports/"+s.file("sprout", 2, "input").ID)
	s.file("sprout", 3, "clean")
	b.Load(browser.Type("#reason", "A backdoor."), browser.Click("#reject"))
	assert.Contains(s.t, b.Text("#replaced"), "The upload 3 has replaced this one. A decision here does not affect it. At the gate: Passes")
	for _, link := range []string{"#replaced a", ".opening a.name"} {
		b.Load(browser.Click(link))
		assert.Regexp(s.t, "first rejected an earlier upload, 2.* does not hold this upload.*A backdoor", b.Text(".rejected-before"))
	}
}

func (s *site) endedSession(b, _ browser.Browser) {
	const reason = "A long <argument> & more."
	r := s.file("sprout", 2, "static")
	for i, signIn := range []func(){
		func() { s.signIn(b, "first") },
		func() {
			b.Load(browser.Type("[name=token]", s.grant(review.Token, review.Reviewer, "first", time.Now())+kb.Enter))
		},
	} {
		s.open(b, "/reports/"+r.ID)
		b.Do(browser.Type("#reason", reason), browser.Click("#waiver"), browser.Click(`[name=finding][value="`+[]string{"2", "3"}[i]+`"]`))
		_, err := auth.Keys{Store: s.Store}.Revoke("first")
		require.NoError(s.t, err)
		assert.Equal(s.t, http.StatusUnauthorized, b.Load(browser.Click("#waive")))
		assert.Contains(s.t, b.Text("[role=alert]"), "your decision was not recorded")
		assert.Equal(s.t, reason, b.Text("#typed"))
		browser.Evaluate[bool](b, "!sessionStorage.clear()") // A link opens in another tab.

		signIn()
		assert.Equal(s.t, reason, b.Value("#reason"))
		require.Len(s.t, s.decisions(), i)
		b.Load(browser.Click("#waive"))
		assert.Equal(s.t, r.Findings[1+i].Fingerprint(), s.decisions()[i].Findings[0])
	}
}

func (s *site) slowLine(b, _ browser.Browser) {
	s.open(b, "/reports/"+s.file("sprout", 2, "input").ID)
	// The answer to the first click never comes. The page asks when that has been carried out, and clicks again.
	var posts atomic.Int32
	carriedOut := make(chan struct{})
	s.line.Store(new(func(r *http.Request) {
		switch {
		case r.Method == http.MethodPost && posts.Add(1) == 1:
			close(carriedOut)
			<-r.Context().Done()
		case r.URL.Path == "/running":
			<-carriedOut
		}
	}))
	b.Do(browser.Type("#reason", "A feature."))
	browser.Evaluate[bool](b, `!!(accept = document.querySelector("#accept"), fetch("/running").then(() => accept.click()), setTimeout(() => accept.click()))`)
	b.Do(browser.Await("#history, [role=alert]"))
	assert.EqualValues(s.t, 2, posts.Load())
	assert.Zero(s.t, b.Count("[role=alert]"))
	assert.Len(s.t, s.decisions(), 1)
}

func (s *site) slips(b, _ browser.Browser) {
	s.open(b, "/reports/"+s.file("sprout", 2, "static").ID)
	assert.Equal(s.t, http.StatusBadRequest, b.Load(browser.Type("#reason", "   "), browser.Click("#accept")))
	assert.Contains(s.t, b.Text("[role=alert]"), "The reason is blank")
	assert.Equal(s.t, http.StatusBadRequest, b.Load(browser.Type("#reason", "Half"), browser.Click("#waiver"), browser.Click("#waive")), "no finding is chosen for it")

	s.open(b, strings.TrimSuffix(browser.Evaluate[string](b, "location.pathname"), "/waive"))
	assert.Contains(s.t, b.Value("#reason"), "Half")
	b.Do(browser.Click("#waiver"), browser.Click(`[name=finding][value="2"]`), browser.Press(kb.Enter))
	assert.Zero(s.t, b.Count("[aria-busy]"), "Enter does not press Reject")
	assert.Empty(s.t, s.decisions())
}

func (s *site) back(b, _ browser.Browser) {
	s.file("sprout", 2, "input")
	s.file("hazel", 2, "input")
	s.open(b, "/")
	b.Load(browser.Type("[name=q]", "hazel=2"+kb.Enter))
	b.Load(browser.Type("[name=verdict]", "c"), browser.Type("[name=q]", kb.End+" absent"+kb.Enter))
	require.Equal(s.t, 1, b.Count(".empty"))
	b.Back("[data-row]")
	assert.Equal(s.t, []string{"hazel", "hazel=2", ""}, []string{b.Text(".rows .name"), b.Value("[name=q]"), b.Value("[name=verdict]")})
}

func (s *site) retest(b, _ browser.Browser) {
	earlier := s.file("sprout", 2, "static")
	s.open(b, "/reports/"+earlier.ID)
	b.Load(browser.Type("#reason", "Once more."), browser.Click("#retest"))
	assert.Contains(s.t, b.Text("#progress"), "in the queue")
	s.status.Store(&overview.Status{Running: []overview.Campaign{{Job: fixture.Candidate("sprout", 2).Job, Step: "fuzzing", Share: 0.5}}})
	b.Do(browser.Await("#progress progress"))
	later := s.file("sprout", 2, "input")
	b.Load(browser.Click("#later"))
	assert.Equal(s.t, later.Reason, b.Text("h1"))

	s.open(b, "/")
	assert.Equal(s.t, []any{1, "1"}, []any{b.Count("[data-row]"), b.Text(".tally")})
	b.Load(browser.Click("[data-row]"))
	assert.Contains(s.t, b.Text("#elsewhere"), earlier.Reason)
	b.Load(browser.Type("#reason", "All are features."), browser.Click("#accept"))
	assert.Contains(s.t, b.Text("#standing"), "Passes: a reviewer accepted it.")
}

func (s *site) keyboard(b, _ browser.Browser) {
	for _, source := range []string{"hazel", "sprout", "rowan", "willow"} {
		s.file(source, 2, "input")
	}
	send := chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl))
	s.open(b, "/")
	b.Load(browser.Press("jjjk" + kb.Enter))
	b.Load(browser.Press("rA backdoor."), send)
	assert.Equal(s.t, "first rejected sprout 2 (A backdoor.)", s.decisions()[0].Sentence())
	b.Load(browser.Press("n"))
	assert.Equal(s.t, "rowan", b.Text(".opening .name"))
	b.Load(browser.Press("u"))
	b.Load(browser.Press("jxjjxd"))
	assert.Equal(s.t, "hazel\nwillow", b.Text(".together .name"))
	b.Load(browser.Press("aFeatures."), send)
	assert.Equal(s.t, []string{"You decided 2 reports.", "rowan"}, []string{b.Text("#decided"), b.Text(".rows .name")})
}

func (s *site) likeFindings(first, second browser.Browser) {
	contested := s.file("sprout", 2, "hook")
	s.file("hazel", 2, "hook")
	s.file("rowan", 2, "input")
	s.open(first, "/")
	first.Load(browser.Click(".alike"))
	assert.Equal(s.t, "sprout\nhazel", first.Text(".together .name"))

	assert.Equal(s.t, http.StatusBadRequest, first.Load(browser.Type("#reason", "The new helper."), browser.Press("\x1bjxjx"), browser.Click("#accept")), "none is ticked")
	first.Do(browser.Click(".together li:first-child [name=report]"), browser.Click(".together li:last-child [name=report]"))

	s.file("unseen", 2, "hook")
	s.open(second, "/reports/"+contested.ID)
	second.Load(browser.Type("#reason", "Not this one."), browser.Click("#reject"))
	assert.Equal(s.t, http.StatusConflict, first.Load(browser.Click("#accept")))
	assert.Contains(s.t, first.Text(".together li"), "Meanwhile, second rejected sprout 2")
	assert.Equal(s.t, []any{"The new helper.", 0}, []any{first.Value("#reason"), first.Count(":checked")})
	s.open(first, "/")
	assert.Equal(s.t, "rowan\nunseen", first.Text(".rows .name"))
}

func (s *site) largeChange(b, _ browser.Browser) {
	s.open(b, "/reports/"+s.file("sprout", 2, "clean", largeChange(100, 1000)...).ID)
	assert.Less(s.t, b.Count(".marked tr"), 1000)
	assert.Contains(s.t, b.Text(".legend"), "100,0")
	const last = ".files details:last-child"
	require.Zero(s.t, b.Count(last+" tr"))
	b.Do(browser.Click(last+" summary"), browser.Await(last+" tr"))
	assert.Equal(s.t, 300, b.Count(last+" tr"))
	b.Do(browser.Click(last+" [data-more=later]"), browser.Await(last+" table + table"))
	assert.Equal(s.t, []int{600, 1}, []int{b.Count(last + " tr"), b.Count(last + " .more")})
	marks := browser.Evaluate[[]string](b, `["ran", "screened"].map(s => getComputedStyle(document.querySelector(".marked .is-" + s + " .mark"), "::before").content)`)
	assert.NotEqual(s.t, marks[0], marks[1], "a status shows by more than its colour")
}
