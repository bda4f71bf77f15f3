// Package overview owns what people are shown of a running daemon: its campaigns, workers, watches and queue.
package overview

import (
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
)

// Status is what the daemon is doing.
type Status struct {
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	// Summary is the status line that systemd shows.
	Summary string                 `json:"summary"`
	Running []Campaign             `json:"running"`
	Pending map[queue.Priority]int `json:"pending"`
	// PendingScreens counts those of them that are screens.
	PendingScreens int `json:"pending_screens"`
	// Paused is set while no job may start.
	Paused  *queue.Pause `json:"paused,omitempty"`
	Watches []Watch      `json:"watches"`
	// GateFault is why the gate's files may be out of step, if they may.
	GateFault string `json:"gate_fault,omitempty"`
	// Pool is nil if campaigns run in the daemon.
	Pool *Pool `json:"pool,omitempty"`
}

// Backlog counts the jobs that have not started.
func (s Status) Backlog() (count int) {
	for _, pending := range s.Pending {
		count += pending
	}
	for _, c := range s.Running {
		if c.Job != "" && c.Stage != Offered {
			count--
		}
	}
	return max(0, count)
}

// Pool is the state of the workers.
type Pool struct {
	// Fault is why the broker cannot be used, if it cannot.
	Fault   string   `json:"fault,omitempty"`
	Workers []Worker `json:"workers"`
}

// Worker is a process that has called of late.
type Worker struct {
	Name         string `json:"name"`
	Version      string `json:"version"`
	Architecture string `json:"architecture"`
	// Slots is how many campaigns it can run at once, and Busy how many it runs.
	Slots int `json:"slots"`
	Busy  int `json:"busy"`
	// Screens is how many screens it can run beside those.
	Screens int         `json:"screens"`
	State   WorkerState `json:"state"`
	// Fault says why it was refused, if it was.
	Fault string `json:"fault,omitempty"`
}

// WorkerState says whether a worker takes jobs.
type WorkerState string

// A resting worker has had a fault of its own, and soon tries again.
const (
	Ready    WorkerState = "ready"
	Resting  WorkerState = "resting"
	Draining WorkerState = "draining"
	Refused  WorkerState = "refused"
)

// Offered is the stage of a job that waits for a worker to take it.
const Offered = "offered"

// Campaign is one that is running.
type Campaign struct {
	// Job is empty for a run that only grows a corpus.
	Job     digest.Digest `json:"job,omitempty"`
	Source  string        `json:"source"`
	Version string        `json:"version"`
	Depth   report.Depth  `json:"depth"`
	Began   time.Time     `json:"began"`
	Stage   string        `json:"stage"`
	Step    string        `json:"step"`
	Worker  string        `json:"worker,omitempty"`
	// Figures describes the fuzzer's progress, while one runs.
	Figures string `json:"figures,omitempty"`
	// Share is how much of its time that fuzzer has had, from 0 to 1.
	Share float64 `json:"share,omitempty"`
}

// Watch is the state of one watch's polling.
type Watch struct {
	Name     string    `json:"name"`
	LastPoll time.Time `json:"last_poll,omitzero"`
	NextPoll time.Time `json:"next_poll"`
	// Polling says that a poll is under way.
	Polling bool `json:"polling,omitempty"`
	// Fault is why the last poll failed, if it did.
	Fault string `json:"fault,omitempty"`
	// Warning tells of a source that it names, and no suite has.
	Warning string `json:"warning,omitempty"`
}

// Job is a queue's entry, as a person wants it.
type Job struct {
	ID         digest.Digest  `json:"id"`
	Source     string         `json:"source"`
	OldVersion string         `json:"old_version,omitempty"`
	NewVersion string         `json:"new_version"`
	Suite      string         `json:"suite"`
	Depth      report.Depth   `json:"depth"`
	State      queue.State    `json:"state"`
	Priority   queue.Priority `json:"priority"`
	Origin     string         `json:"origin"`
	Enqueued   time.Time      `json:"enqueued"`
	NotBefore  time.Time      `json:"not_before,omitzero"`
	Fault      string         `json:"fault,omitempty"`
	Report     string         `json:"report,omitempty"`
	// Through names the package with whose targets a library is vetted.
	Through string `json:"through,omitempty"`
}

// DepthOf returns that of a screen, or else of a full campaign.
func DepthOf(isScreen bool) report.Depth {
	if isScreen {
		return report.Screen
	}
	return report.Full
}

// Jobs describes entries.
func Jobs(entries []queue.Entry) []Job {
	jobs := make([]Job, len(entries))
	for i, e := range entries {
		jobs[i] = Job{
			ID: e.ID, Source: e.Source(), NewVersion: e.New.Package.Version, Suite: e.New.Suite,
			Depth: DepthOf(e.IsScreen()), State: e.State, Priority: e.Priority, Origin: e.Origin, Enqueued: e.Enqueued,
			NotBefore: e.NotBefore, Fault: e.LastFault, Report: e.Report,
		}
		if e.Old != nil {
			jobs[i].OldVersion = e.Old.Package.Version
		}
		if e.Through != nil {
			jobs[i].Through = e.Through.Package.Name
		}
	}
	return jobs
}
