package gate_test

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lilygate/internal/digest"
	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
)

const day = 24 * time.Hour

// story is a package's dossier, as steps that are written in words change it.
type story struct {
	review.Dossier
	now    time.Time
	policy gate.Policy
	// report is the one that a decision is about: the latest.
	report string
}

func newStory() *story {
	s := &story{Dossier: review.Dossier{Source: "sprout"}, now: time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC), policy: gate.Policy{MaxWait: 2 * day}}
	s.upload("")
	return s
}

func (s *story) upload(old digest.Digest) {
	if len(s.Releases) > 0 {
		s.Releases[len(s.Releases)-1].Left = s.now
	}
	version := fmt.Sprint(len(s.Releases) + 1)
	s.Releases = append(s.Releases, review.Release{Version: version, Digest: digest.Digest(version)})
	s.Candidates = []review.Candidate{{Source: "sprout", Version: version, Release: digest.Digest(version), Job: digest.Digest("job " + version), Old: old, Since: s.now}}
}

func (s *story) step(words string) error {
	word, rest, _ := strings.Cut(words, " ")
	request := review.Request{Action: review.Action(word), Report: s.report, Version: s.Candidates[0].Version, Reason: "why"}
	v := review.Vetting{Report: fmt.Sprint(s.report, "+"), Filed: s.now, Job: s.Candidates[0].Job, Verdict: report.Verdict(word)}
	switch word {
	case "upload":
		s.upload("")
		return nil
	case "ship":
		s.upload(s.Candidates[0].Release)
		return nil
	case "wait":
		s.Candidates[0].SecondsWaited += (3 * day).Seconds()
		fallthrough
	case "sleep":
		s.now = s.now.Add(3 * day)
		return nil
	case "unlisted":
		s.Candidates[0].Awaits = review.Excuses
		return nil
	case "backlog":
		s.Candidates[0].Backlog = true
		return nil
	case "thorough":
		s.policy.MustRun = true
		return nil
	case "built":
		s.Candidates[0].Screen += "more binaries"
		return nil
	case "screened":
		s.Candidates[0].Screen = cmp.Or(s.Candidates[0].Screen, "binaries")
		err := s.step(cmp.Or(rest, "clean"))
		vettings := s.Releases[len(s.Releases)-1].Vettings
		vettings[len(vettings)-1].Job, vettings[len(vettings)-1].Screen = s.Candidates[0].Screen, true
		return err
	case "advisory":
		s.policy.Advisory = true
		return nil
	case "exempt":
		s.Candidates[0].Exempt = true
		return nil
	case "waive":
		request.Finding, request.Expires = 1, rest
		fallthrough
	case "accept", "reject", "expedite":
		decision, err := s.Decide(review.Person{Name: "first"}, request, s.now)
		if err == nil {
			s.Decisions = append(s.Decisions, decision)
		}
		return err
	case "regression", "failed", "outage":
		v.Verdict, v.Regression, v.Failed, v.Outage = report.Inconclusive, word == "regression", word == "failed", word == "outage"
	case "found", "partly", "manual":
		v.Verdict, v.Partial, v.Manual = report.Suspicious, word == "partly", word == "manual"
		for finding := range strings.FieldsSeq(rest) {
			v.Findings = append(v.Findings, digest.Digest(finding))
		}
	}
	last := &s.Releases[len(s.Releases)-1]
	last.Vettings, s.report = append(last.Vettings, v), v.Report
	return nil
}

func (s *story) ruling() gate.Ruling {
	return gate.Judge(&s.Dossier, func(review.Candidate) gate.Policy { return s.policy }, s.now)[0]
}

func TestRulings(t *testing.T) {
	for steps, want := range map[string]string{
		"upload":                                    "held waiting",
		"wait":                                      "held waiting",
		"built, wait":                               "held waiting",
		"screened":                                  "held waiting",
		"screened, wait":                            "overdue",
		"screened, wait, built":                     "held waiting",
		"screened, wait, thorough":                  "held waiting",
		"screened, clean":                           "passed",
		"screened, clean, built":                    "held waiting",
		"screened, clean, built, screened":          "passed",
		"clean, screened found a":                   "held suspicious",
		"screened found a, clean":                   "held suspicious",
		"screened failed, clean, wait":              "held failed",
		"screened failed, built, screened, clean":   "passed",
		"screened found a, accept, built":           "held waiting",
		"screened found a, accept, built, screened": "accepted",
		"screened failed, accept":                   "accepted",
		"screened found a, accept, sleep, built, screened failed": "held failed",
		"backlog":                          "backlog",
		"backlog, screened, wait":          "backlog",
		"backlog, outage":                  "backlog",
		"backlog, inconclusive":            "backlog",
		"backlog, screened, clean":         "passed",
		"backlog, screened found a":        "held suspicious",
		"backlog, clean, reject":           "held rejected",
		"backlog, upload":                  "held waiting",
		"sleep":                            "held waiting",
		"unlisted, wait":                   "held waiting",
		"failed, wait":                     "held failed",
		"failed, expedite":                 "expedited",
		"outage, wait":                     "held outage",
		"outage, clean":                    "passed",
		"clean, outage":                    "passed",
		"failed, outage":                   "held failed",
		"outage, expedite":                 "expedited",
		"wait, failed":                     "held failed",
		"wait, found a":                    "held suspicious",
		"clean":                            "passed",
		"unchanged":                        "passed",
		"clean, upload":                    "held waiting",
		"baseline":                         "unvetted",
		"unsupported":                      "unvetted",
		"inconclusive":                     "unvetted",
		"regression, wait":                 "held regression",
		"regression, clean":                "passed",
		"regression, accept":               "accepted",
		"regression, expedite":             "expedited",
		"expedite":                         "expedited",
		"expedite, found a":                "held suspicious",
		"expedite, upload":                 "held waiting",
		"exempt":                           "exempt",
		"exempt, found a":                  "held suspicious",
		"found a, wait":                    "held suspicious",
		"found a, clean":                   "held suspicious",
		"found a, clean, accept":           "held suspicious",
		"found a, advisory":                "suspicious",
		"found a b, accept":                "accepted",
		"found a, accept, found a":         "accepted",
		"found a, accept, found b":         "held suspicious",
		"found a, accept, upload, found a": "held suspicious",
		"found a, accept, reject":          "held rejected",
		"found a, reject, accept":          "accepted",
		"clean, reject, clean, wait":       "held rejected",
		"found a, reject, upload, clean":   "passed",
		"clean, manual a":                  "passed",
		"clean, manual a, reject":          "held rejected",

		"found a, waive":                                             "waived",
		"found a b, waive":                                           "held suspicious",
		"found a, waive, upload, found a":                            "waived",
		"found a, waive, upload, found b":                            "held suspicious",
		"found a, waive 1d, wait":                                    "held suspicious",
		"found a, waive, waive 1d, wait":                             "held suspicious",
		"found a, waive 9d, wait":                                    "waived",
		"found a, waive 1d, wait, upload, found a":                   "held suspicious",
		"found a, waive 1d, ship, wait, clean":                       "passed",
		"found a, waive, reject, upload, found a":                    "held suspicious",
		"partly a, waive":                                            "held suspicious",
		"partly a, waive, inconclusive":                              "held suspicious",
		"partly a, waive, ship, clean":                               "held waiting",
		"partly a, waive, found a":                                   "waived",
		"found a, ship, clean":                                       "held waiting",
		"found a, accept, ship, clean":                               "passed",
		"found a, waive, upload, found a b, reject, upload, found a": "waived",
	} {
		s := newStory()
		for step := range strings.SplitSeq(steps, ", ") {
			require.NoError(t, s.step(step), steps)
		}
		got := string(s.ruling().Ground)
		if s.ruling().Held {
			got = "held " + got
		}
		assert.Equal(t, want, got, steps)
	}
}

func TestALibraryWaitsForEachOfItsUsers(t *testing.T) {
	for steps, want := range map[[2]string]gate.Ground{
		{"clean", "wait"}: gate.Waiting, {"clean", "clean"}: gate.Passed, {"inconclusive", "clean"}: gate.Passed, {"clean", "unsupported"}: gate.Passed,
		{"unsupported", "inconclusive"}: gate.Unvetted, {"clean", "regression"}: gate.Regression, {"found a", "clean"}: gate.Suspicious,
	} {
		s := newStory()
		c := &s.Candidates[0]
		require.NoError(t, s.step(steps[0]))
		c.Through, c.Job, c.Also = "seedling", "another job", []digest.Digest{c.Job}
		assert.True(t, s.ruling().Held, steps)
		require.NoError(t, s.step(steps[1]))
		assert.Equal(t, want, s.ruling().Ground, steps)
	}
}

var anyStep = rapid.SampledFrom([]string{
	"upload", "ship", "wait", "exempt", "clean", "baseline", "inconclusive", "regression", "failed", "outage", "found a", "found b a", "partly b", "manual a",
	"accept", "reject", "expedite", "waive", "waive 4d", "built", "screened", "screened found b", "backlog",
})

func TestOnlyAPersonAnswersAFinding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newStory()
		for _, step := range rapid.SliceOf(anyStep).Draw(t, "before") {
			_ = s.step(step) // Some make no sense where they fall.
		}
		require.NoError(t, s.step("found unheard-of"))
		require.NoError(t, s.step("found a"))
		for _, step := range rapid.SliceOf(anyStep.Filter(func(step string) bool { return step != "upload" && step != "ship" })).Draw(t, "after") {
			_ = s.step(step)
			assert.True(t, s.ruling().Held)
			assert.True(t, s.Distrusts(s.Releases[len(s.Releases)-1], s.now))
		}
	})
}

func TestARulingStandsUntilItSays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newStory()
		for _, step := range rapid.SliceOf(anyStep).Draw(t, "steps") {
			_ = s.step(step)
		}
		before := s.ruling()
		s.now = gate.Earlier(before.Until, s.now.Add(1000*day)).Add(-time.Second)
		assert.Equal(t, before.Ground, s.ruling().Ground)
	})
}

func TestAskAboutAnyVersion(t *testing.T) {
	s := newStory()
	for _, step := range []string{"clean", "upload", "found a", "upload"} {
		require.NoError(t, s.step(step))
	}
	ask := func(version string, policy gate.Policy) []any {
		rulings := gate.Ask(&s.Dossier, version, func(review.Candidate) gate.Policy { return policy }, s.now)
		require.Len(t, rulings, 1)
		return []any{rulings[0].Held, rulings[0].Ground}
	}
	assert.Equal(t, []any{false, gate.Passed}, ask("1", s.policy))
	assert.Equal(t, []any{true, gate.Suspicious}, ask("2", s.policy))
	assert.Equal(t, []any{true, gate.Waiting}, ask("0:3", s.policy))
	assert.Equal(t, []any{true, gate.Unseen}, ask("4", s.policy))
	assert.Equal(t, []any{false, gate.Unseen}, ask("4", gate.Policy{Advisory: true}))
	assert.Equal(t, []any{false, gate.Unwatched}, ask("4", gate.Policy{Unwatched: true}))
}

func TestAScreenAlonePassesNoReleaseThatHasLeft(t *testing.T) {
	s := newStory()
	require.NoError(t, errors.Join(s.step("screened"), s.step("upload")))
	for policy, isHeld := range map[gate.Policy]bool{s.policy: true, {ScreenOnly: true}: false} {
		assert.Equal(t, isHeld, gate.AnyHeld(gate.Ask(&s.Dossier, "1", func(review.Candidate) gate.Policy { return policy }, s.now)))
	}
}

func TestAPeriodIsReadAsPeopleWriteIt(t *testing.T) {
	now := time.Date(2030, time.February, 10, 12, 0, 0, 0, time.UTC)
	for ends, want := range map[[2]string]gate.Period{
		{"", ""}:                     {},
		{" 10D ", "12h"}:             {Since: now.Add(-10 * day), Until: now.Add(-day / 2)},
		{"2030-02-09", "2030-02-09"}: {Since: now.Add(-day * 3 / 2), Until: now.Add(-day / 2)},
	} {
		got, err := gate.ParsePeriod(ends[0], ends[1], now)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, ends := range [][2]string{{"soon", ""}, {"", "-1h"}, {"1d", "2d"}} {
		_, err := gate.ParsePeriod(ends[0], ends[1], now)
		assert.Error(t, err, ends)
	}
}

func FuzzParsePeriod(f *testing.F) {
	f.Add("30d", "2030-01-31")
	f.Fuzz(func(t *testing.T, since, until string) {
		if p, err := gate.ParsePeriod(since, until, time.Now()); err == nil && !p.Until.IsZero() {
			assert.True(t, p.Since.Before(p.Until))
		}
	})
}
