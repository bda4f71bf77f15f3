package daemon

import (
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"lilygate/internal/service/cluster"
	"lilygate/internal/service/watch"
	"lilygate/internal/show/overview"
	"lilygate/internal/state/journal"
)

// maxPoll is far beyond the time-outs within one poll of an archive.
const maxPoll = 6 * time.Hour

// watchdog tells systemd that the daemon is alive, for as long as its polls and campaigns keep their deadlines.
type watchdog struct {
	*instance
	roster   *roster
	archives *watch.Timetable
	// stalled says that the last answer was withheld.
	stalled bool
}

func (w *watchdog) answer(status overview.Status) {
	now := time.Now()
	stalled := w.archives.StuckFor() > maxPoll
	for _, a := range w.roster.activities() {
		if status.Pool != nil && status.Pool.Fault != "" {
			a.hear(func() {}) // No news can come.
		}
		if !a.stalled(now) {
			continue
		}
		// A worker's trouble is no reason to restart the daemon.
		if worker := a.status().Worker; worker != "" {
			a.halt(&cluster.LostError{Worker: worker, Why: "outlasted the campaign's own deadlines"})
		} else {
			stalled = true
		}
	}
	if !stalled {
		journal.Notify("STATUS="+status.Summary, systemd.SdNotifyWatchdog)
	} else if !w.stalled {
		journal.Stalled.In(w.logger()).Msgf("a poll or a campaign has outlasted its own deadlines: %s", status.Summary)
	}
	w.stalled = stalled
}
