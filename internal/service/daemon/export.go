package daemon

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"lilygate/internal/model/job"
	"lilygate/internal/policy/attest"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/gatefiles"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/store"
)

// exporter publishes a signed statement for each release that passes with nothing found. One goroutine uses it at a time.
type exporter struct {
	*instance
	// written holds what each file was made from, under one configuration.
	written map[string]attest.Basis
	under   *watch.Setup
}

func (x *exporter) tend(ctx context.Context) {
	if setup := x.setup(); setup.Export != nil {
		x.Complain("publish the signed verdicts", x.export(ctx, setup))
	}
}

func (x *exporter) export(ctx context.Context, setup *watch.Setup) error {
	key, err := watch.ReadKey(setup.Export.Key, true)
	if err != nil {
		return err
	}
	desk, now := gatefiles.Desk{State: x.reader.State, Config: setup.Config}, time.Now()
	due := map[string]attest.Basis{}
	err = desk.Store.EachAtGate(func(d *review.Dossier) {
		for _, r := range desk.Judge(d, now) {
			if basis, isDue := attest.Choose(r, d, now); isDue {
				due[filepath.Join(setup.Export.Dir, attest.Path(r.Source, r.Release))] = basis
			}
		}
	})
	for path, basis := range due {
		if x.under == setup && x.written[path] == basis {
			continue
		}
		if ctx.Err() != nil {
			delete(due, path)
		} else if fault := publish(ctx, desk.Store, key, path, basis); fault != nil {
			err = cmp.Or(err, fault)
			delete(due, path)
		}
	}
	x.written, x.under = due, setup
	return err
}

// publish passes over a report that has expired, is older than ledgers, or is of a mode that leaves checks out.
func publish(ctx context.Context, database *store.Store, key attest.Key, path string, basis attest.Basis) error {
	r, _, reportErr := database.Report(basis.Verdict)
	built, _, builtErr := database.Report(basis.Binaries)
	c, caseErr := database.Case(basis.Verdict)
	switch err := errors.Join(reportErr, builtErr, caseErr); {
	case errors.Is(err, store.ErrNotFound):
		return nil
	case err != nil || r.Ledger == nil || c.Settings.Mode != job.Default:
		return err
	}
	statement, err := attest.Of(r, c.New.Package, built.New.Binaries)
	if err != nil {
		return err
	}
	sealed, err := key.Seal(ctx, statement)
	if err != nil {
		return err
	}
	return gatefiles.Write(path, sealed)
}
