package web

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/auth"
	"lilygate/internal/state/store"
)

func TestLimitsOfARequest(t *testing.T) {
	s := newSite(t)
	head := " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Type: application/x-www-form-urlencoded\r\n" +
		"Authorization: Bearer " + s.grant(review.Token, review.Reviewer, "slow", time.Now()) + "\r\n"
	for _, c := range []struct{ name, request, want string }{
		{"a large form", "POST /login" + head + "Content-Length: 65537\r\n\r\n" + strings.Repeat("a", 65537), "limit of 64 KiB"},
		// net/http allows for its buffer of 4 KiB.
		{"a large header", "GET /" + head + "Padding: " + strings.Repeat("a", 68<<10) + "\r\n\r\n", "Header Fields Too Large"},
		{"an unfinished form", "POST /login" + head + "Content-Length: 2\r\n\r\na", "30 seconds"},
		{"unfinished JSON", "POST /api/v1/reports/a/accept" + head + "Content-Length: 2\r\n\r\n{", "30 seconds"},
	} {
		synctest.Test(t, func(t *testing.T) {
			assert.Contains(t, fixture.Exchange(t, NewServer(idle{s}), c.request), c.want, c.name)
		})
	}
	synctest.Test(t, func(t *testing.T) {
		assert.Empty(t, fixture.Exchange(t, NewServer(idle{s}), "GET /"+head), "an unfinished header")
	})
}

func TestASessionEnds(t *testing.T) {
	keys, now := auth.Keys{Store: newSite(t).Store}, time.Now()
	session, err := keys.Admit(review.Credential{Role: review.Viewer}, now)
	require.NoError(t, err)
	_, err = keys.Check(session.Secret, now.Add(12*time.Hour-time.Second), review.Session)
	assert.NoError(t, err)
	_, err = keys.Check(session.Secret, now.Add(12*time.Hour+time.Second), review.Session)
	assert.ErrorIs(t, err, auth.ErrUnknown)
}

func TestAPageShowsTheStartOfWhatIsLong(t *testing.T) {
	s, input := newSite(t), strings.Repeat("~", 2049)
	r := fixture.Vet(t, s.Store, "sprout", 2, report.Suspicious, func(o *store.Outcome) {
		sum, _, err := s.Blobs.Put(strings.NewReader(input), 2049)
		require.NoError(t, err)
		o.Report.Findings[0].Input, o.Report.Findings[0].InputSHA256 = []byte(input), sum
		o.Report.Change = &report.Change{Lines: 20_001, CodeLines: 20_001, NeverRan: []report.Lines{{File: "a.c", Ranges: [][2]int{{1, 20_000}}}}}
	})
	c := s.program(review.Viewer)
	shown := c.expect(http.StatusOK, "GET /reports/"+r.ID, "")
	for _, words := range []string{input[:2048], "000001f0  7e", "the start is shown", "And 1 more line."} {
		assert.Contains(t, shown, words)
	}
	assert.NotContains(t, shown, input)
	assert.NotContains(t, shown, "00000200  7e")
	assert.Equal(t, input, c.expect(http.StatusOK, "GET /reports/"+r.ID+"/files/"+string(r.Findings[0].InputSHA256), ""))
}
