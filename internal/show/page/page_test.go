package page

import (
	"html"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/show/overview"
)

func FuzzVisible(f *testing.F) {
	f.Add("<b>café</b> \u202e&\xff\x00\"\t")
	f.Fuzz(func(t *testing.T, text string) {
		bare := strings.NewReplacer(`<span class="unseen">`, "", "</span>", "").Replace(string(visible(text, "")))
		assert.False(t, strings.ContainsAny(bare, `<>"'`))
		assert.Equal(t, report.Printable(text), html.UnescapeString(bare))
	})
}

func TestAlignKeepsBothRunsWhole(t *testing.T) {
	calls := rapid.SliceOf(rapid.Map(rapid.SampledFrom([]string{"read", "write", "openat", "close"}), func(name string) report.Call { return report.Call{Name: name} }))
	rapid.Check(t, func(t *rapid.T) {
		older, newer := calls.Draw(t, "old"), calls.Draw(t, "new")
		left, right := []report.Call{}, []report.Call{}
		for _, row := range align(older, newer) {
			if row.Old != nil {
				left = append(left, *row.Old)
			}
			if row.New != nil {
				right = append(right, *row.New)
			}
		}
		assert.Equal(t, older, left)
		assert.Equal(t, newer, right)

		rows := align(older, append([]report.Call{{Name: "execve"}}, older...))
		for _, row := range rows[1:] {
			assert.Equal(t, row.Old, row.New)
		}
	})
}

func TestTheGatesPagesHoldEachRulingOnce(t *testing.T) {
	var g Gate
	for i := range 2*gateRows + 1 {
		g.Rulings = append(g.Rulings, gate.Ruling{Candidate: review.Candidate{Source: strings.Repeat("a", 1+i/3)}, Held: true})
	}
	var shown []gate.Ruling
	for {
		held := g.Tabs()[0]
		assert.Len(t, g.Rulings, held.Count)
		assert.Less(t, len(held.Rulings), gateRows+3)
		if shown, g.From = append(shown, held.Rulings...), held.Next; g.From == "" {
			break
		}
	}
	assert.Equal(t, g.Rulings, shown)
}

func TestTheQueueShowsWorkersAndTheBacklog(t *testing.T) {
	var out strings.Builder
	assert.NoError(t, WriteRunning(&out, overview.Status{
		Pending: map[queue.Priority]int{queue.Normal: 5}, PendingScreens: 2, Paused: &queue.Pause{By: "first"},
		Running: []overview.Campaign{{Job: "a", Source: "a", Worker: "one"}, {Job: "b", Source: "b", Stage: overview.Offered}},
		Pool: &overview.Pool{Workers: []overview.Worker{
			{Name: "one", State: overview.Ready, Busy: 1, Slots: 2}, {Name: "two", State: overview.Refused, Fault: "<b>old</b>"},
		}},
	}))
	for _, words := range []string{", on one.", "4 jobs in the queue", "2 are screens", "first paused the queue", "ready, running 1 of 2", "refused: &lt;b&gt;old"} {
		assert.Contains(t, out.String(), words)
	}
}
