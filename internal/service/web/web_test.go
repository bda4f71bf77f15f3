package web

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/fixture"
	"lilygate/internal/model/annotate"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/state/store"
)

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value))
	return value
}

func TestDecidingThroughTheAPI(t *testing.T) {
	s := newSite(t)
	r, c := fixture.Vet(t, s.Store, "sprout", 2, report.Suspicious), s.program(review.Reviewer)
	at := "/api/v1/reports/" + r.ID
	assert.Equal(t, r.ID, decode[review.Page](t, c.expect(http.StatusOK, "GET /api/v1/reports?status=open&q=SPROUT", "")).Reports[0].ID)
	c.expect(http.StatusBadRequest, "GET /api/v1/reports?limit=many", "")
	c.expect(http.StatusNotFound, "POST /api/v1/reports/none/accept", "")
	c.expect(http.StatusBadRequest, "POST "+at+"/approve", "")
	c.expect(http.StatusBadRequest, "POST "+at+"/accept", `{"raeson": "typo"}`)
	assert.Contains(t, c.expect(http.StatusBadRequest, "POST "+at+"/accept", `{"reason": "`+strings.Repeat("a", maxRequest)+`"}`), "at most 64 KiB")

	receipt := decode[gate.Receipt](t, c.expect(http.StatusOK, "POST "+at+"/waive", `{"reason": "known", "expires": "7d", "revision": 0}`))
	assert.Equal(t, []any{false, gate.Waived}, []any{receipt.Gate[0].Held, receipt.Gate[0].Ground})
	c.expect(http.StatusConflict, "POST "+at+"/reject", `{"revision": 0}`)
	c.expect(http.StatusOK, "POST "+at+"/reject", "")
	shown := decode[reviewed](t, c.expect(http.StatusOK, "GET "+at, ""))
	assert.Equal(t, r, shown.Report)
	assert.Equal(t, []any{review.Rejected, 2, true}, []any{shown.Status, shown.Revision, shown.Gate[0].Held})

	require.NoError(t, s.Store.Nominate([]review.Candidate{fixture.Candidate("sprout", 3)}, nil, time.Now()))
	c.expect(http.StatusOK, "POST /api/v1/packages/sprout/expedite", `{"version": "3", "reason": "urgent"}`)
	assert.Equal(t, gate.Expedited, decode[[]gate.Ruling](t, c.expect(http.StatusOK, "GET /api/v1/gate/sprout/3", ""))[0].Ground)
	assert.Contains(t, c.expect(http.StatusOK, "GET /gate?show=unvetted", ""), "let it through as urgent")
}

func TestTheSlowerReviewerSeesTheOtherDecisionAndLosesNoText(t *testing.T) {
	s := newSite(t)
	at, first, second := "/reports/"+fixture.Vet(t, s.Store, "sprout", 2, report.Suspicious).ID, s.browser("first"), s.browser("second")
	form := func(page string) string { return field(page, "csrf") + "&" + field(page, "revision") + "&reason=" }
	stale := second.expect(http.StatusOK, "GET "+at, "")
	first.expect(http.StatusOK, "POST "+at+"/reject", form(first.expect(http.StatusOK, "GET "+at, ""))+"a+backdoor")

	again := second.expect(http.StatusConflict, "POST "+at+"/accept", form(stale)+"a+long+argument")
	assert.Contains(t, again, "Meanwhile, first rejected sprout 2 (a backdoor)")
	assert.Contains(t, again, ">\na long argument</textarea>")
	assert.Len(t, s.decisions(), 1)
	second.expect(http.StatusOK, "POST "+at+"/accept", form(again)+"all+the+same")
	assert.Len(t, s.decisions(), 2)
}

func TestEveryFieldOfAReportStaysText(t *testing.T) {
	const planted = "<x-planted a='\"'>\u202e\u200b\x1b"
	s := newSite(t)
	put := func(text string) digest.Digest {
		name, _, err := s.Blobs.Put(strings.NewReader(text), 1<<20)
		require.NoError(t, err)
		return name
	}
	hunks := []report.Hunk{{File: planted, Rows: []report.Row{{Old: 7, Text: planted}, {New: 7, Text: planted}}}}
	encoded, err := json.Marshal(hunks)
	require.NoError(t, err)
	log, unrelated := put(planted), put("another report's")
	r := fixture.Vet(t, s.Store, "sprout", 2, report.Suspicious, func(o *store.Outcome) {
		r, f := &o.Report, fixture.Finding(planted)
		f.Target, f.Input, f.InputSHA256, f.Diff, f.New.Ending = planted, []byte(planted+"!"), digest.Of([]byte(planted+"!")), hunks, planted
		f.Also = f.New.Calls
		f.Locations = append(f.Locations, report.Location{File: planted, Line: 7, Text: planted})
		r.Findings, r.Reason, r.New.Version, r.Old.Version, r.New.Suite = []report.Finding{f, f}, planted, planted, planted, planted
		r.Findings = append(r.Findings, report.Finding{Kind: report.Build, Lineage: &report.Lineage{
			Act: report.LinksObject, Carrier: planted, Command: planted, Chain: []report.Link{{Command: planted, Output: planted}}, Shipped: planted, Gains: []string{planted},
		}})
		r.Through, r.Old.Provenance = &report.User{Source: planted, Version: planted}, &report.Provenance{Substituted: []string{planted}, Why: planted}
		r.Repository = &report.Repository{URL: planted, Tag: planted, Commit: planted, Strays: report.Strays{Files: []report.Stray{{Path: planted}}, Generated: []string{planted}}}
		r.New.Environment = []source.Dependency{{Name: planted, Version: planted}}
		r.Notes = []report.Note{{Text: planted}}
		r.Logs, r.Failures = []report.Log{{Name: planted, SHA256: log}}, []report.Failure{{Target: planted, Cause: planted, Tail: planted, Log: log}}
		r.Targets = []report.Target{{Name: planted, Skipped: planted}, {ChangedLines: 2, Timeline: report.Timeline{{}, {Seconds: 1}}}}
		r.Change = &report.Change{CodeLines: 1, NeverRan: []report.Lines{{File: planted, Ranges: [][2]int{{7, 7}}}}, NeverRanDiff: put(string(encoded))}
		use := capability.Use{Via: planted, Subject: planted, Path: []string{planted}, File: planted, Text: planted}
		action := &report.Action{Does: planted, When: planted, Package: planted, Path: "DEBIAN/" + planted, Text: planted, Calls: f.New.Calls}
		r.Findings = append(r.Findings,
			report.Finding{Gain: &report.Gain{Path: planted, Why: planted, Uses: []capability.Use{use}, Scopes: []report.Scope{{Function: planted, File: planted}}}},
			report.Finding{Gain: &report.Gain{Package: planted, Guard: &report.Location{File: planted, Text: planted}}},
			report.Finding{Action: action}, report.Finding{Kind: report.Hook, Action: action},
			report.Finding{Forcing: &report.Forcing{Waits: report.ForHash, Value: planted, Binary: planted, Function: planted, Called: planted}, New: f.New})
		r.Capabilities = []report.CapabilityRow{{Capability: capability.Exec, GainedBy: []string{planted}, LostBy: []string{planted}}}
		r.Annotated, err = s.Blobs.PutBundle(annotate.Entries(annotate.Index{
			Files:   []annotate.File{{Path: planted, Reason: planted, Calls: []string{planted}, Parts: 1}},
			Shipped: []ledger.File{{Name: ledger.Name{Package: planted, Path: planted}, Mark: ledger.Mark{Reason: planted}}},
		}, map[string][]annotate.Part{planted: {{{{Row: hunks[0].Rows[1], Call: planted}}}}}))
		require.NoError(t, err)
		r.Shipped = &report.Shipped{UnrunCount: 1, Unrun: []report.ShippedFile{{Package: planted, Path: planted}}}
	})
	_, err = s.Decide(review.Person{Name: planted}, review.Request{Action: review.Waive, Report: r.ID, Finding: 1, Reason: planted})
	require.NoError(t, err)
	_, err = s.Decide(review.Person{Name: planted}, review.Request{Action: review.Waive, Report: r.ID, Finding: 4, Function: planted, Reason: planted})
	require.NoError(t, err)

	c, at := s.browser("first"), "GET /reports/"+r.ID
	for _, line := range []string{
		"GET /?q=%3Cx-planted", at, at + "/as/html", at + "/change", at + "/change/0/0?side=both", "GET /packages/sprout", "GET /together?report=" + r.ID,
	} {
		page := c.expect(http.StatusOK, line, "")
		assert.NotContains(t, page, "<x-planted", line)
		assert.False(t, strings.ContainsAny(page, "\u202e\u200b\x1b"), line)
		assert.Contains(t, page, `&lt;x-planted a=&#39;&#34;&#39;&gt;<span class="unseen">\u202e</span>`, line)
	}
	assert.NotRegexp(t, `(href|src|action)="[^#d]`, c.expect(http.StatusOK, at+"/as/html", ""), "the file stands alone")
	assert.Equal(t, planted+"!", c.expect(http.StatusOK, at+"/files/"+string(r.Findings[0].InputSHA256), ""))
	assert.Equal(t, report.Printable(planted)+"\n", c.expect(http.StatusOK, at+"/files/"+string(log), ""))
	c.expect(http.StatusNotFound, at+"/files/"+string(unrelated), "")
	c.expect(http.StatusNotFound, at+"/files/..%2f..%2flilygate.db", "")
}

func TestAHoldAndASavedPageHaveDates(t *testing.T) {
	s := newSite(t)
	r, c, waiting := s.file("sprout", 2, "clean"), s.program(review.Viewer), fixture.Candidate("sprout", 2)
	waiting.Screen, waiting.Job = waiting.Job, "its campaign"
	require.NoError(t, s.Store.Nominate([]review.Candidate{waiting}, nil, time.Now()))
	const date = `<time [^>]+>\d{4}-\d\d-\d\d \d\d:\d\d UTC</time>`
	assert.Regexp(t, "the hold ends on "+date, c.expect(http.StatusOK, "GET /gate", ""))
	_, err := s.Decide(review.Person{Name: "first"}, review.Request{Action: review.Accept, Report: r.ID})
	require.NoError(t, err)
	saved := c.expect(http.StatusOK, "GET /reports/"+r.ID+"/as/html", "")
	assert.Len(t, regexp.MustCompile(date).FindAllString(saved, -1), 2, "when it was filed, and when it was decided")
	assert.Equal(t, 2, strings.Count(saved, "<time "))
}
