// Package control owns the daemon's Unix socket: the commands that it carries,
// as JSON over HTTP, and the decision who may give them.
package control

import (
	"context"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/auth"
	"lilygate/internal/show/overview"
)

// Service is the daemon, as commands see it.
type Service interface {
	Status(ctx context.Context, caller Caller, _ struct{}) (overview.Status, error)
	// Queue lists so many pending jobs, in the order of their turn.
	Queue(ctx context.Context, caller Caller, limit int) ([]overview.Job, error)
	Enqueue(ctx context.Context, caller Caller, upload Upload) ([]overview.Job, error)
	Cancel(ctx context.Context, caller Caller, which Selection) ([]overview.Job, error)
	Retry(ctx context.Context, caller Caller, which Selection) ([]overview.Job, error)
	// Pause stops jobs from starting, or with false lets them.
	Pause(ctx context.Context, caller Caller, paused bool) (overview.Status, error)

	Decide(ctx context.Context, caller Caller, request review.Request) (gate.Receipt, error)
	// Poll returns when the gate's files are current.
	Poll(ctx context.Context, caller Caller, _ struct{}) (struct{}, error)
	// Gate rules on one version of a source.
	Gate(ctx context.Context, caller Caller, upload Upload) ([]gate.Ruling, error)
	Grant(ctx context.Context, caller Caller, order auth.Order) (auth.Grant, error)
	Credentials(ctx context.Context, caller Caller, _ struct{}) ([]review.Credential, error)
	// Revoke ends the credentials with a name, and counts them.
	Revoke(ctx context.Context, caller Caller, name string) (int, error)
}

// MaxPage is the most jobs that Queue lists.
const MaxPage = 10_000

// Selection picks jobs.
type Selection struct {
	// Name is a job's id, its report's, a source's name, or a glob of those names.
	Name string `json:"name"`
	// Each of these that is set narrows it. Verdict is that of the job's report.
	Priority queue.Priority `json:"priority,omitempty"`
	State    queue.State    `json:"state,omitempty"`
	Depth    report.Depth   `json:"depth,omitempty"`
	Verdict  report.Verdict `json:"verdict,omitempty"`
}

// Upload asks for a source to be vetted. It only points at an upload: the
// package itself always comes from a watched, signed archive.
type Upload struct {
	Source string `json:"source"`
	// Version is empty for the latest.
	Version string `json:"version,omitempty"`
	// Suite is empty for every watch of the source.
	Suite string `json:"suite,omitempty"`
	// Announced marks news from the archive's own tools, whose indexes may lag
	// behind. It takes its normal turn, unless it is Urgent.
	Announced bool `json:"announced,omitempty"`
	Urgent    bool `json:"urgent,omitempty"`
}

// Refuse returns the error of a command that makes no sense, as opposed to one that failed.
func Refuse(format string, args ...any) error {
	return review.Invalid.Refuse(format, args...)
}
