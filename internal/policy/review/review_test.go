package review_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
)

var now = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

func TestParseExpiry(t *testing.T) {
	for text, want := range map[string]time.Time{
		"": {}, " Never ": {}, "30d": now.AddDate(0, 0, 30), "2 D": now.AddDate(0, 0, 2), "90M": now.Add(90 * time.Minute),
		"2026-03-01": now.Add(12*time.Hour - time.Second), "2026-03-02t14:00:00+02:00": now.AddDate(0, 0, 1),
	} {
		got, err := review.ParseExpiry(text, now)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"30", "0d", "-1h", "2026-02-28", "01/02/2027", "3661d", "65535d", "9999-01-01", "soon"} {
		_, err := review.ParseExpiry(text, now)
		assert.ErrorContains(t, err, `"never"`, text)
	}
}

func FuzzParseExpiry(f *testing.F) {
	f.Add("30d")
	f.Add("2027-01-31T00:00:00Z")
	f.Fuzz(func(t *testing.T, text string) {
		if end, err := review.ParseExpiry(text, now); err == nil && !end.IsZero() {
			assert.WithinRange(t, end, now, now.AddDate(11, 0, 0))
		}
	})
}

func TestRequestsThatAreRefused(t *testing.T) {
	d := &review.Dossier{
		Source:     "sprout",
		Candidates: []review.Candidate{{Version: "2", Release: "two"}},
		Releases: []review.Release{{Version: "2", Digest: "two", Vettings: []review.Vetting{
			{Report: "several", Verdict: report.Suspicious, Findings: []digest.Digest{"a", "b"}},
			{Report: "by hand", Verdict: report.Clean, Manual: true},
		}}},
	}
	for want, request := range map[string]review.Request{
		"is no decision":            {Action: "approve", Report: "several"},
		"longer than the limit":     {Action: review.Accept, Report: "several", Reason: strings.Repeat("é", review.MaxReason+1)},
		"a reason is needed":        {Action: review.Waive, Report: "several", Finding: 1, Reason: " \r\n"},
		"name one from 1 to 2":      {Action: review.Waive, Report: "several", Reason: "why"},
		"no finding to waive":       {Action: review.Waive, Report: "by hand", Reason: "why"},
		"only a waiver":             {Action: review.Accept, Report: "several", Expires: "1d"},
		"run that command again":    {Action: review.Retest, Report: "by hand"},
		"is not at the gate":        {Action: review.Expedite, Version: "3", Reason: "why"},
		"urgency does not answer":   {Action: review.Expedite, Version: "0:2", Reason: "why"},
		"with no decisions is 0":    {Action: review.Accept, Report: "several", Revision: new(1)},
		`has no report "elsewhere"`: {Action: review.Accept, Report: "elsewhere"},
	} {
		_, err := d.Decide(review.Person{Name: "first"}, request, now)
		assert.ErrorContains(t, err, want)
		assert.ErrorAs(t, err, new(*review.RefusedError))
	}
}

func TestLimitsOfAQuery(t *testing.T) {
	for want, query := range map[string]review.Query{
		"limit of 200 bytes": {Search: strings.Repeat("a", review.MaxSearch+1)},
		"from 1 to 500":      {Limit: review.MaxLimit + 1},
	} {
		assert.ErrorContains(t, query.Check(), want)
	}
}
