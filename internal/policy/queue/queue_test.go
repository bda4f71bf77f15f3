package queue_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/fixture"
	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/queue"
)

func entry(shipped, version string, state queue.State) queue.Entry {
	return queue.Entry{
		ID: digest.Key(shipped, version), State: state, Priority: queue.Normal, Route: "testing unstable",
		New: queue.Side{Package: source.Package{Name: "sprout", Version: version, Files: []source.File{{SHA256: digest.Key(version)}}}},
	}
}

func TestDisplaces(t *testing.T) {
	newer := entry("1", "3", queue.Waiting)
	elsewhere := entry("1", "2", queue.Waiting)
	elsewhere.Route = "stable security"
	for name, c := range map[string]struct {
		pending                queue.Entry
		all, latest, interrupt bool
	}{
		"a waiting upload":                {entry("1", "2", queue.Waiting), false, true, true},
		"a running upload":                {entry("1", "2", queue.Running), false, false, true},
		"itself":                          {newer, false, false, false},
		"itself against an older shipped": {entry("0", "3", queue.Waiting), true, true, true},
		"a higher version":                {entry("1", "4", queue.Waiting), false, false, false},
		"an upload on another route":      {elsewhere, false, false, false},
	} {
		assert.Equal(t, c.all, queue.All.Displaces(newer, c.pending), name)
		assert.Equal(t, c.latest, queue.Latest.Displaces(newer, c.pending), name)
		assert.Equal(t, c.interrupt, queue.Interrupt.Displaces(newer, c.pending), name)
	}
}

func TestFindingAJobAgainRevivesOnlyASupersededOne(t *testing.T) {
	found := entry("1", "2", queue.Waiting)
	for _, state := range []queue.State{queue.Waiting, queue.Running, queue.Done, queue.Cancelled} {
		assert.Equal(t, state, queue.Merge(entry("1", "2", state), found).State)
	}
	assert.Equal(t, queue.Waiting, queue.Merge(entry("1", "2", queue.Superseded), found).State)

	backlog := found
	backlog.Priority = queue.Backlog
	assert.Equal(t, queue.Backlog, queue.Merge(backlog, found).Priority, "a second poll leaves the backlog behind fresh uploads")
	found.Priority = queue.Urgent
	assert.Equal(t, queue.Urgent, queue.Merge(backlog, found).Priority)
}

func TestEveryFaultEndsInTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		retry := queue.Retry{
			Pause:  time.Duration(rapid.IntRange(1, 3600).Draw(t, "pause")) * time.Second,
			GiveUp: time.Duration(rapid.IntRange(1, 48*3600).Draw(t, "give up")) * time.Second,
		}
		start := time.Unix(1e9, 0)
		e, now, last := entry("1", "2", queue.Running), start, time.Duration(0)
		for !retry.Lasting(e, now) {
			retry.Postpone(&e, "503", now)
			pause := e.NotBefore.Sub(now)
			assert.GreaterOrEqual(t, pause, max(last, retry.Pause))
			assert.LessOrEqual(t, pause, 2*time.Hour)
			now, last = e.NotBefore, pause
		}
		assert.GreaterOrEqual(t, e.Faults, 2)
		assert.GreaterOrEqual(t, now.Sub(start), retry.GiveUp)
		assert.Less(t, now.Sub(start), retry.GiveUp+4*time.Hour)
	})
}

func TestARestartedJobIsTheSameJob(t *testing.T) {
	e := fixture.Entry("library", 2, queue.Normal)
	e.Through, e.Leads = new(fixture.Entry("user", 1, queue.Normal).New), []job.Lead{{Target: "a"}}
	want := e
	e.State, e.Faults, e.Interruptions = queue.Done, 3, 5
	e.Restart("somebody", want.Enqueued)
	want.Priority, want.Origin = queue.Urgent, "somebody"
	assert.Equal(t, want, e)
}

func TestOnlyLilygatesOwnDelayCounts(t *testing.T) {
	fuzzing, building := queue.Occupant{Source: "other", Fuzzing: true}, queue.Occupant{Source: "decoy"}
	for name, c := range map[string]struct {
		campaigns []queue.Occupant
		job       queue.Entry
		want      time.Duration
	}{
		"cancelled, with nothing running":  {nil, queue.Entry{State: queue.Cancelled}, time.Minute},
		"behind other campaigns' fuzzing":  {[]queue.Occupant{fuzzing, fuzzing}, queue.Entry{}, time.Minute},
		"behind fuzzing and a build":       {[]queue.Occupant{fuzzing, building}, queue.Entry{}, time.Minute / 2},
		"behind builds":                    {[]queue.Occupant{building, building}, queue.Entry{}, 0},
		"behind uploads that claim haste":  {[]queue.Occupant{{Fuzzing: true, Urgent: true}, building}, queue.Entry{}, 0},
		"while its own source is fuzzed":   {[]queue.Occupant{{Source: "sprout", Fuzzing: true}}, queue.Entry{}, 0},
		"put off, since the mirror failed": {nil, queue.Entry{State: queue.Waiting, Faults: 1}, 0},
	} {
		assert.Equal(t, c.want, queue.Load{Slots: 2, Campaigns: c.campaigns}.Charge("sprout", []queue.Entry{c.job}, time.Minute), name)
	}
}
