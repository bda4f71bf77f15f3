package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"lilygate/internal/digest"
	"lilygate/internal/fixture/britneymodel"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
)

func TestPublicFilesNeverSayWhy(t *testing.T) {
	ruling := func(name, version string, ground gate.Ground, held bool) gate.Ruling {
		c := review.Candidate{Source: name, Version: version, Binaries: []string{"lib" + name}}
		return gate.Ruling{Candidate: c, Ground: ground, Held: held, Report: "secret", Why: "secret"}
	}
	state := gate.State{
		Rulings: []gate.Ruling{ruling("zlib", "1:1.3-1", gate.Accepted, false), ruling("xz", "5.6.1-1", gate.Suspicious, true), ruling("lua", "5", gate.Waiting, true)},
		Shipped: map[string]string{"xz": "5.4", "zlib": "1:1.2", "cjson": "1.7"},
		Polled:  time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC),
	}
	entries := func(file []byte) string {
		comment, rest, _ := strings.Cut(string(file), "\n")
		assert.Regexp(t, "^# .* Last good poll: 2026-03-01T12:00:00Z$", comment)
		return rest
	}
	assert.Equal(t, "block lua\nblock-udeb lua\nblock xz\nblock-udeb xz\n", entries(state.BritneyHints()))
	assert.Equal(t, "cjson = 1.7\nlua hold\nxz hold\nzlib = 1:1.3-1\n", entries(state.RepreproFilter()))
	assert.Equal(t, "liblua hold\nlibxz hold\n", entries(state.RepreproBinaries()))
	assert.Equal(t, gate.Ruling{Candidate: review.Candidate{Source: "xz", Version: "5.6.1-1"}, Held: true}, state.Rulings[1].Public())
	assert.Contains(t, string(gate.State{}.BritneyHints()), "Last good poll: never")
}

func TestWhatOverridesAHoldInTheModelOfBritney(t *testing.T) {
	hints := gate.State{Rulings: []gate.Ruling{{Candidate: review.Candidate{Source: "xz"}, Ground: gate.Suspicious, Held: true}}}.BritneyHints()
	for others, migrates := range map[string]bool{
		"": false, "unblock xz/2": false, "approve xz/2": false, "block-all source\nunblock xz/2": false, "unblock-udeb xz/2": false,
		"unblock xz/2\nunblock-udeb xz/2": true, "force xz/2": true,
	} {
		assert.Equal(t, migrates, britneymodel.Migrates("xz", "2", hints, "block block-udeb", others), others)
	}
	assert.True(t, britneymodel.Migrates("xz", "2", hints, "block", "unblock xz/2"), "which is why HINTS_LILYGATE must allow block-udeb")
	assert.True(t, britneymodel.Migrates("zlib", "2", hints, "block block-udeb", ""))
}

func TestRulingsSayWhatTheFilesDo(t *testing.T) {
	files := rapid.SampledFrom([]string{"", "one", "two"})
	rapid.Check(t, func(t *rapid.T) {
		d, policies, now := review.Dossier{Source: "xz"}, map[string]gate.Policy{}, time.Unix(1e9, 0)
		for route := range rapid.IntRange(1, 4).Draw(t, "routes") {
			id := digest.Digest(fmt.Sprint(route))
			c := review.Candidate{
				Source: "xz", Version: rapid.StringMatching("[1-3]").Draw(t, "version"), Release: id, Job: id, Incoming: string(id),
				Since: now.Add(time.Duration(rapid.IntRange(0, 2).Draw(t, "since"))),
			}
			d.Candidates = append(d.Candidates, c)
			policies[c.Incoming] = gate.Policy{MaxWait: day, Hints: files.Draw(t, "hints"), Filter: files.Draw(t, "filter")}
			if rapid.IntRange(0, 3).Draw(t, "vetted") > 0 {
				d.Releases = append(d.Releases, review.Release{Digest: id, Vettings: []review.Vetting{{Job: id, Verdict: report.Clean}}})
			}
		}
		rulings := gate.Judge(&d, func(c review.Candidate) gate.Policy { return policies[c.Incoming] }, now)
		for _, r := range rulings {
			own := policies[r.Incoming]
			hints := sharing(rulings, func(other gate.Ruling) bool { return policies[other.Incoming].Hints != own.Hints })
			filter := sharing(rulings, func(other gate.Ruling) bool { return policies[other.Incoming].Filter != own.Filter })
			if own.Hints != "" && r.Ground != gate.Next {
				assert.Equal(t, r.Held, !britneymodel.Migrates("xz", r.Version, hints.BritneyHints(), "block block-udeb", ""))
			}
			if own.Filter != "" {
				assert.Equal(t, r.Held, !strings.Contains(string(filter.RepreproFilter()), "\nxz = "+r.Version+"\n"))
			}
			assert.True(t, r.Held || len(d.Release(r.Release).Vettings) > 0)
		}
	})
}

func sharing(rulings []gate.Ruling, elsewhere func(gate.Ruling) bool) gate.State {
	return gate.State{Rulings: slices.DeleteFunc(slices.Clone(rulings), elsewhere)}
}
