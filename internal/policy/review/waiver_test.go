package review_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lilygate/internal/digest"
	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
)

// history is a dossier whose latest upload is at the gate.
type history struct{ review.Dossier }

// upload files a report with one finding: that some functions can start a program. Its text is new each time.
func (h *history) upload(functions ...string) string {
	version := fmt.Sprint(len(h.Releases) + 1)
	gain := &report.Gain{Capability: capability.Exec, Sites: digest.Digest(version)}
	for _, function := range functions {
		gain.AddScope(capability.Use{Capability: capability.Exec}, function, "")
	}
	v := review.Summarize(report.Report{ID: version, Verdict: report.Suspicious, Findings: []report.Finding{{Gain: gain}}}, "job")
	h.Releases = append(h.Releases, review.Release{Version: version, Digest: digest.Digest(version), Vettings: []review.Vetting{v}})
	h.Candidates = []review.Candidate{{Version: version, Release: digest.Digest(version)}}
	return version
}

func (h *history) decide(who string, request review.Request) error {
	if request.Reason == "" {
		request.Reason = "why"
	}
	decision, err := h.Decide(review.Person{Name: who}, request, now.Add(time.Duration(len(h.Decisions))*time.Second))
	if err == nil && !decision.Repeated {
		h.Decisions = append(h.Decisions, decision)
	}
	return err
}

func (h *history) answer(id string) review.Status {
	return h.Answers(id, now.Add(time.Hour))[0]
}

func TestAWaiverOfOneFunctionLastsAndCoversNoOther(t *testing.T) {
	var h history
	first := h.upload("edit", "print")
	require.NoError(t, h.decide("a", review.Request{Action: review.Waive, Report: first, Function: "edit"}))
	assert.Equal(t, review.Open, h.answer(first), "print has no waiver")
	require.NoError(t, h.decide("a", review.Request{Action: review.Waive, Report: first, Function: "print", Expires: "2d"}))
	assert.Equal(t, review.Waived, h.answer(first))
	assert.Equal(t, "a waived exec by the function edit in  1 (why)", h.Decisions[0].Sentence())
	assert.Len(t, h.Waivers(now), 2)

	assert.Equal(t, review.Open, h.answer(h.upload("edit", "other")))
	assert.Equal(t, review.Open, h.answer(h.upload("edit", "")), "a function with no name")
	later := h.upload("print", "edit")
	assert.Equal(t, review.Waived, h.answer(later))
	assert.Equal(t, review.Open, h.Answers(later, now.AddDate(0, 0, 3))[0], "the first to expire counts")

	assert.ErrorContains(t, h.decide("a", review.Request{Action: review.Waive, Report: later, Function: "absent"}), "choose from print, edit")
	assert.ErrorContains(t, h.decide("a", review.Request{Action: review.Withdraw, Report: later}), "name the function")
	require.NoError(t, h.decide("b", review.Request{Action: review.Withdraw, Report: later, Function: "print"}))
	assert.Equal(t, []review.Status{review.Open, review.Open}, []review.Status{h.answer(first), h.answer(later)})
	assert.Equal(t, review.Waived, h.answer(h.upload("edit")))
	require.NoError(t, h.decide("b", review.Request{Action: review.Reject, Report: later}))
	assert.Equal(t, review.Open, h.answer(h.upload("edit")), "a rejection ends it")
	assert.Empty(t, h.Waivers(now))
}

func TestAWaiverOfAFindingIsWithdrawnAndGivenAgain(t *testing.T) {
	var h history
	id := h.upload("edit")
	assert.ErrorContains(t, h.decide("a", review.Request{Action: review.Withdraw, Report: id}), "no such waiver")
	for range 2 {
		require.NoError(t, h.decide("a", review.Request{Action: review.Waive, Report: id}))
		assert.Equal(t, review.Waived, h.answer(id))
		require.NoError(t, h.decide("a", review.Request{Action: review.Withdraw, Report: id}))
		assert.Equal(t, review.Open, h.answer(id))
	}
	require.NoError(t, h.decide("a", review.Request{Action: review.Waive, Report: id}))
	assert.Equal(t, review.Open, h.answer(h.upload("edit")), "its lines are others")
}

func TestARequestThatComesTwiceDecidesOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h history
		id := h.upload("edit", "print")
		for range rapid.IntRange(1, 6).Draw(t, "requests") {
			request := review.Request{Report: id, Revision: new(len(h.Decisions))}
			request.Action = rapid.SampledFrom([]review.Action{review.Accept, review.Reject, review.Waive, review.Withdraw, review.Retest}).Draw(t, "action")
			if request.Action == review.Waive {
				request.Function, request.Expires = rapid.SampledFrom([]string{"", "edit"}).Draw(t, "function"), "30d"
			}
			if h.decide("a", request) != nil {
				continue
			}
			count := len(h.Decisions)
			require.NoError(t, h.decide("a", request))
			require.Error(t, h.decide("b", request), "another person's is another request")
			if request.Action == review.Waive {
				request.Expires = "90d"
			} else {
				request.Reason = "another reason"
			}
			require.Error(t, h.decide("a", request))
			require.Len(t, h.Decisions, count)
		}
	})
}

func TestOnlyTheUploadThatWasSeenIsExpedited(t *testing.T) {
	h := history{review.Dossier{Candidates: []review.Candidate{{Version: "2", Release: "replacement"}}}}
	assert.ErrorContains(t, h.decide("a", review.Request{Action: review.Expedite, Version: "2", Release: "seen"}), "has been replaced")
	for range 2 {
		require.NoError(t, h.decide("a", review.Request{Action: review.Expedite, Version: "2", Release: "replacement", Revision: new(0)}))
	}
	assert.Len(t, h.Decisions, 1)
}

func TestABlankReasonIsRefused(t *testing.T) {
	var h history
	id := h.upload()
	for _, reason := range []string{"  ", "\r\n\t", "\u00a0\u200b", "\u3164"} {
		assert.ErrorContains(t, h.decide("a", review.Request{Action: review.Accept, Report: id, Reason: reason}), "the reason is blank")
	}
}

func TestAnAcceptanceAnswersTheReportsThatItNames(t *testing.T) {
	var h history
	other, id := h.upload(), h.upload()
	release := &h.Releases[1]
	release.Vettings = append(release.Vettings, review.Vetting{Report: "again", Verdict: report.Suspicious, Findings: []digest.Digest{"another"}})
	assert.ErrorContains(t, h.decide("a", review.Request{Action: review.Accept, Report: id, Also: []string{other}}), "has no report")
	require.NoError(t, h.decide("a", review.Request{Action: review.Accept, Report: id}))
	assert.Equal(t, review.Open, h.answer("again"))
	require.NoError(t, h.decide("a", review.Request{Action: review.Accept, Report: id, Also: []string{"again"}}))
	assert.Equal(t, review.Accepted, h.answer("again"))
}

func TestWhichUploadsACandidateReplaces(t *testing.T) {
	release := func(name, version string, old digest.Digest, left time.Time) review.Release {
		return review.Release{Digest: digest.Digest(name), Version: version, Left: left, Vettings: []review.Vetting{{Old: old, Manual: name == "by hand"}}}
	}
	c := review.Candidate{Version: "4", Release: "waiting", Old: "shipped"}
	d := review.Dossier{Candidates: []review.Candidate{c}, Releases: []review.Release{
		release("shipped before", "1", "", now), release("shipped", "2", "shipped before", now),
		release("left", "3", "shipped", now), release("left in mid-campaign", "3", "shipped", time.Time{}), release("same version", "4", "shipped", now),
		release("by hand", "3", "shipped", time.Time{}), release("waiting", "4", "shipped", now), release("higher", "5", "shipped", now),
	}}
	var replaced []digest.Digest
	for _, r := range d.Releases {
		if d.Replaces(c, r.Digest) {
			replaced = append(replaced, r.Digest)
		}
	}
	assert.Equal(t, []digest.Digest{"left", "left in mid-campaign", "same version"}, replaced)
}
