package archive_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive/archivetest"
)

func TestAnArchitectureIsWholeWithoutItsUdebs(t *testing.T) {
	for lacking, want := range map[string]map[string]bool{
		"nothing": {"oak": false, "oak-udeb": true},
		".udeb":   {"oak": false},
		".deb":    {},
	} {
		f := newFixture(t)
		f.PublishRelease("stable", archivetest.Release{Binaries: []archivetest.Binary{
			{Name: "oak", Version: "1", Architecture: "amd64"},
			{Name: "oak-udeb", Version: "1", Architecture: "amd64", Source: "oak", Udeb: true},
		}})
		f.answer(func(w http.ResponseWriter, r *http.Request) bool {
			isLacking := strings.HasSuffix(r.URL.Path, lacking)
			if isLacking {
				http.NotFound(w, r)
			}
			return isLacking
		})
		snap := f.snapshot(f.suite("stable"))
		listed, err := f.client.Binaries(t.Context(), snap, "oak")
		require.NoError(t, err)
		debs, err := f.client.FetchBinaries(t.Context(), snap, listed, "1")
		assert.Equal(t, lacking != "nothing", err != nil, lacking)
		got := map[string]bool{}
		for _, deb := range debs {
			got[deb.Name] = deb.Udeb
		}
		assert.Equal(t, want, got, lacking)
	}
}
