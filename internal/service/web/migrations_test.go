package web

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
)

// ship records the migration of all that is at the gate, and long ago that of a release with no report.
func (s *site) ship() {
	s.t.Helper()
	rulings, err := s.Ask("", "")
	require.NoError(s.t, err)
	require.NoError(s.t, s.Store.Migrate(rulings, "", "", nil, time.Now()))
	unseen := gate.Ruling{Candidate: fixture.Candidate("willow", 2), Ground: gate.Unseen}
	require.NoError(s.t, s.Store.Migrate([]gate.Ruling{unseen}, "", "", nil, time.Now().AddDate(0, 0, -40)))
}

func TestMigrations(t *testing.T) {
	s := newSite(t)
	r, c := s.file("sprout", 2, "clean"), s.program(review.Viewer)
	s.ship()
	account := decode[gate.Account](t, c.expect(http.StatusOK, "GET /api/v1/migrations?limit=1", ""))
	assert.Equal(t, map[gate.Examination]int{gate.Run: 1, gate.Screened: 0, gate.Unexamined: 1}, account.ByExamination)
	assert.Len(t, account.Migrations, 1)
	for _, query := range []string{"since=soon", "limit=501", "limit=many", "since=1d&until=2d"} {
		c.expect(http.StatusBadRequest, "GET /api/v1/migrations?"+query, "")
	}
	month := c.expect(http.StatusOK, "GET /migrations", "")
	assert.Contains(t, month, `href="/reports/`+r.ID+`"`)
	assert.NotContains(t, month, "willow")
	assert.Contains(t, c.expect(http.StatusOK, "GET /migrations?since=", ""), "willow")
}
