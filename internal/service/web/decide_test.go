package web

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
)

func TestWaivingAFunctionThroughTheAPI(t *testing.T) {
	s := newSite(t)
	r, c := s.file("sprout", 2, "static"), s.program(review.Reviewer)
	const waive = `{"reason": "known", "finding": 1, "function": "open_editor", "revision": 0}`
	for _, repeated := range []bool{false, true} {
		assert.Equal(t, repeated, decode[gate.Receipt](t, c.expect(http.StatusOK, "POST /api/v1/reports/"+r.ID+"/waive", waive)).Decision.Repeated)
	}
	waivers := func() []review.Decision {
		return decode[struct{ Waivers []review.Decision }](t, c.expect(http.StatusOK, "GET /api/v1/packages/sprout", "")).Waivers
	}
	require.Len(t, waivers(), 1)
	withdraw := fmt.Sprintf(`{"report": %q, "finding": 1}`, r.ID)
	c.expect(http.StatusNotFound, "POST /api/v1/packages/hazel/withdraw", withdraw)
	c.expect(http.StatusNotFound, "POST /api/v1/packages/sprout/accept", withdraw)
	c.expect(http.StatusConflict, "POST /api/v1/reports/"+r.ID+"/accept", `{"release": "another"}`)
	c.expect(http.StatusOK, "POST /api/v1/packages/sprout/withdraw", withdraw)
	assert.Empty(t, waivers())
}

func TestRejectingAReplacedUploadTellsOfTheOneThatPasses(t *testing.T) {
	s := newSite(t)
	r := s.file("sprout", 2, "input")
	s.file("sprout", 3, "clean")
	rulings := decode[gate.Receipt](t, s.program(review.Reviewer).expect(http.StatusOK, "POST /api/v1/reports/"+r.ID+"/reject", "")).Gate
	require.Len(t, rulings, 1)
	assert.Equal(t, []any{"3", false}, []any{rulings[0].Version, rulings[0].Held})
}

func TestDecidingTogetherThroughTheAPI(t *testing.T) {
	s := newSite(t)
	c := s.program(review.Reviewer)
	body := fmt.Sprintf(`{"reason": "known", "reports": [{"report": "absent"}, {"report": %q, "revision": 0}]}`, s.file("sprout", 2, "hook").ID)
	c.expect(http.StatusBadRequest, "POST /api/v1/together/waive", body)
	assert.Contains(t, c.expect(http.StatusBadRequest, "POST /api/v1/together/accept", `{"reports": [{}`+strings.Repeat(", {}", 50)+`]}`), "from 1 to 50")
	outcomes := decode[[]outcome](t, c.expect(http.StatusOK, "POST /api/v1/together/accept", body))
	assert.Equal(t, []int{http.StatusNotFound, http.StatusOK}, []int{outcomes[0].Status, outcomes[1].Status})
	assert.Len(t, s.decisions(), 1)
}

func TestAFormOfAnEarlierSessionIsKept(t *testing.T) {
	s := newSite(t)
	at, c := "/reports/"+s.file("sprout", 2, "input").ID, s.browser("first")
	assert.Contains(t, c.expect(http.StatusForbidden, "POST "+at+"/accept", "csrf=earlier&reason=my+words"), `href="`+at+`"`)
	assert.NotContains(t, s.browser("second").expect(http.StatusOK, "GET "+at, ""), "my words")
	assert.Contains(t, c.expect(http.StatusOK, "GET "+at, ""), "my words</textarea>")

	c.headers["Origin"] = "http://other.example.org"
	assert.NotContains(t, c.expect(http.StatusForbidden, "POST "+at+"/accept", "reason=planted"), "planted")
	assert.NotContains(t, c.expect(http.StatusOK, "GET "+at, ""), "planted")
	assert.Empty(t, s.decisions())
}

func TestOnlySoManyDraftsAreKept(t *testing.T) {
	var d drafts
	oldest := d.put("/a", nil)
	for range maxDrafts {
		d.put("/b", nil)
	}
	_, found := d.find(oldest, "")
	assert.False(t, found)
	assert.Len(t, d.all, maxDrafts)
}
