package queue_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"lilygate/internal/digest"
	"lilygate/internal/policy/queue"
)

// ticketsOf reads words such as "a", a campaign; "a?", a screen; and "a?-", a screen of the backlog.
func ticketsOf(words string) (tickets []queue.Ticket) {
	for word := range strings.FieldsSeq(words) {
		t := queue.Ticket{ID: digest.Digest(word), Source: word[:1], Screen: strings.Contains(word, "?"), Priority: queue.Normal}
		if strings.Contains(word, "-") {
			t.Priority = queue.Backlog
		}
		tickets = append(tickets, t)
	}
	return tickets
}

func lanesOf(pending []queue.Ticket) queue.Lanes {
	slices.SortStableFunc(pending, func(a, b queue.Ticket) int { return a.Priority.Rank() - b.Priority.Rank() })
	lane := func(screens bool) []queue.Ticket {
		return slices.DeleteFunc(slices.Clone(pending), func(t queue.Ticket) bool { return t.Screen != screens })
	}
	return queue.Lanes{Screens: slices.Values(lane(true)), Campaigns: slices.Values(lane(false))}
}

func TestWhoGoesNext(t *testing.T) {
	room := queue.Room{Campaigns: 1, Screens: 3, CoresEach: 2}
	for _, c := range []struct{ why, running, waiting, want string }{
		{"a screen goes first", "", "a b?", "b?"},
		{"no campaign keeps a screen waiting", "a", "b a?", "a?"},
		{"a campaign waits for its own screen", "a?", "a b", "b"},
		{"and for one that has no room yet", "x? y? z?", "a? a b", "b"},
		{"but not for one that is put off", "", "a?! a", "a"},
		{"the backlog leaves a place", "a?- b?-", "c?-", ""},
		{"which a new upload takes", "a?- b?-", "c?- d?", "d?"},
		{"the backlog leaves a fuzzer its cores", "a b?-", "c?-", ""},
		{"all of the backlog is screened first", "a?-", "b-", ""},
		{"a new upload's campaign does not wait for that", "a?- b?-", "c?- d- e", "e"},
		{"campaigns have a limit", "a", "b", ""},
	} {
		running := ticketsOf(c.running)
		isDue := func(t queue.Ticket) bool { return !strings.Contains(string(t.ID), "!") }
		assert.EqualValues(t, c.want, room.Next(lanesOf(append(ticketsOf(c.waiting), running...)), running, isDue).ID, c.why)
	}
}

func TestEveryJobRunsWithinItsRoom(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		room := queue.Room{Campaigns: rapid.IntRange(1, 3).Draw(t, "campaigns"), Screens: rapid.IntRange(1, 4).Draw(t, "screens"), CoresEach: 2}
		var pending, running []queue.Ticket
		for i, word := range rapid.SliceOf(rapid.StringMatching(`[a-d]\??-?`)).Draw(t, "jobs") {
			pending = append(pending, ticketsOf(fmt.Sprint(word, i))...)
		}
		for len(pending) > 0 {
			if next := room.Next(lanesOf(pending), running, func(queue.Ticket) bool { return true }); next.ID != "" {
				alike := slices.DeleteFunc(slices.Clone(running), func(other queue.Ticket) bool { return other.Screen != next.Screen })
				assert.Less(t, len(alike), map[bool]int{true: room.Screens, false: room.Campaigns}[next.Screen])
				assert.False(t, slices.ContainsFunc(alike, func(other queue.Ticket) bool { return other.Source == next.Source }))
				running = append(running, next)
				continue
			}
			if len(running) == 0 {
				t.Fatalf("nothing runs, and %v wait", pending)
			}
			done := rapid.SampledFrom(running).Draw(t, "done")
			isDone := func(other queue.Ticket) bool { return other == done }
			pending, running = slices.DeleteFunc(pending, isDone), slices.DeleteFunc(running, isDone)
		}
	})
}

func TestRiskMovesAJobAhead(t *testing.T) {
	now := time.Now()
	turns := []queue.Entry{
		{Enqueued: now.Add(-30 * 24 * time.Hour), Risk: queue.Risk{Unchanged: true}},
		{Enqueued: now, Risk: queue.Risk{Dependents: 1000}},
		{Enqueued: now, Risk: queue.Risk{Unsettled: true}},
		{Enqueued: now, Risk: queue.Risk{Exposed: true}},
		{Enqueued: now, Risk: queue.Risk{Dependents: 3}},
		{Enqueued: now},
		{Enqueued: now, Risk: queue.Risk{Unchanged: true}},
		{Enqueued: now, Risk: queue.Risk{Exposed: true, DaysToMigration: 5}},
	}
	assert.True(t, slices.IsSortedFunc(turns, func(a, b queue.Entry) int { return a.Turn().Compare(b.Turn()) }))
}
