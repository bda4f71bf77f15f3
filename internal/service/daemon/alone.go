package daemon

import (
	"context"
	"errors"

	"github.com/rs/zerolog"

	"lilygate/internal/policy/review"
	"lilygate/internal/service/gatefiles"
	"lilygate/internal/service/vet"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/journal"
	"lilygate/internal/state/statedir"
)

// PollAlone is the command poll for when no daemon runs. It leaves the queueing to the next one.
func PollAlone(ctx context.Context, setup *watch.Setup) (err error) {
	state, err := statedir.Open(setup.StateDir)
	if err != nil {
		return err
	}
	release, err := statedir.Claim(setup.StateDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	reader, err := vet.Connect(ctx, state)
	if err != nil {
		return err
	}
	log := journal.New(setup.Log.Format).Level(setup.Log.Level)
	poller := watch.Poller{Reader: reader, Changed: func() {}, Escaped: func(n review.Notice) { logEscape(log, n) }}
	if err := poller.Adopt(setup); err != nil {
		return err
	}
	pollErr := poller.Current(ctx, setup)
	_, err = gatefiles.Desk{State: state, Config: setup.Config}.Tend()
	return errors.Join(pollErr, err)
}

func logEscape(log zerolog.Logger, n review.Notice) {
	journal.Escaped.In(log).Str(journal.Source, n.Source).Str(journal.Version, n.Version).
		Msgf("%s %s: %s", n.Source, n.Version, n.Text)
}
