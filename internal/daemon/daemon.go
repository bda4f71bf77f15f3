// Package daemon owns the watching of archives: it polls the configured suites,
// pairs what is new in them, and vets each pair once.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/rs/zerolog"

	"lilygate/internal/campaign"
	"lilygate/internal/config"
	"lilygate/internal/job"
	"lilygate/internal/progress"
	"lilygate/internal/recipe"
	"lilygate/internal/vet"
)

// Daemon vets what its configuration watches.
type Daemon struct {
	Config *config.Config
	Book   *recipe.Book
	Bench  *vet.Bench
	Log    zerolog.Logger
}

// Once polls every watch and vets what is due. A suite that cannot be read does
// not hold up the others, and is in the error.
func (d *Daemon) Once(ctx context.Context) error {
	var errs []error
	for _, watch := range d.Config.Watches {
		pairs, err := d.poll(ctx, watch)
		errs = append(errs, err)
		for _, pair := range pairs {
			settings := job.Settings{Mode: watch.Mode, Duration: watch.Duration, Cores: cmp.Or(d.Config.Cores, runtime.NumCPU())}
			errs = append(errs, d.vet(ctx, job.Job{Pair: pair, Settings: settings, Recipe: vet.RecipeFor(d.Book, pair)}))
		}
	}
	return errors.Join(errs...)
}

func (d *Daemon) vet(ctx context.Context, j job.Job) error {
	attempts, err := d.Bench.Store.Attempts(j.ID())
	if err != nil || attempts.Report != "" {
		return err
	}
	log := d.Log.With().Str("source", j.New.Package.Name).Str("version", j.New.Package.Version).Logger()
	var result campaign.Result
	if result, err = d.Bench.Run(ctx, j, progress.NewLog(log)); err != nil {
		return err
	}
	if result.Passing != nil {
		return fmt.Errorf("%s: %w", j.New.Package, result.Passing)
	}
	log.Info().Str("verdict", string(result.Report.Verdict)).Msg(result.Report.Reason)
	return d.Bench.File(j, result, true)
}
