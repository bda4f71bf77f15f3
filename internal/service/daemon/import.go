package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"lilygate/internal/campaign"
	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/source"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/attest"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/journal"
)

// importTimeout bounds the fetching of a statement. Without one, the job simply runs.
const importTimeout = time.Minute

// importVerdict returns a job's result, if the installation that its watch trusts has signed one. A retest really runs.
func (v *vetter) importVerdict(ctx context.Context, a *attempt) (_ campaign.Result, found bool) {
	if a.via.Verdicts == "" || a.via.FromUpstream || a.job.Through != nil || a.entry.Report != "" {
		return campaign.Result{}, false
	}
	verdict, err := v.signedVerdict(ctx, a)
	if err != nil {
		if !archive.IsAbsent(err) && !errors.Is(err, attest.ErrOnlyScreened) && ctx.Err() == nil {
			journal.VerdictRefused.In(a.log).Msgf("%s: its signed verdict is refused, so it is examined here: %s",
				a.pkg, report.OneLine(err.Error()))
		}
		return campaign.Result{}, false
	}
	result := campaign.Vouched(a.job, verdict.Ledger(), fmt.Sprintf(
		"It was not examined here. The installation that its watch trusts has signed that it found nothing in the same bytes on %s.",
		verdict.Finished.UTC().Format(time.DateOnly)))
	return result, !isTooShallow(a, &result.Report)
}

func (v *vetter) signedVerdict(ctx context.Context, a *attempt) (attest.Verdict, error) {
	key, err := watch.ReadKey(a.via.VerdictsKey, false)
	if err != nil {
		return attest.Verdict{}, errors.New(err.Error()) // A key that is not there is no absent verdict.
	}
	sealed, err := v.fetchVerdict(ctx, strings.TrimSuffix(a.via.Verdicts, "/")+"/"+attest.Path(a.pkg.Name, a.pkg.Digest()))
	if err != nil {
		return attest.Verdict{}, err
	}
	statement, err := key.Open(ctx, sealed)
	if err != nil {
		return attest.Verdict{}, err
	}
	binaries, err := v.binariesFor(ctx, a)
	if err != nil {
		return attest.Verdict{}, err
	}
	return statement.Predicate, statement.Answers(a.job, binaries)
}

func (v *vetter) fetchVerdict(ctx context.Context, location string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, importTimeout)
	defer cancel()
	file, err := v.reader.Archive.OpenUnsigned(ctx, location)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, attest.MaxSize+1))
}

// binariesFor returns those that a job answers for. A campaign leaves them to the screen if there is
// one, so a derivative that builds its own binaries screens those, and is spared the rest.
func (v *vetter) binariesFor(ctx context.Context, a *attempt) (binaries []source.Dependency, _ error) {
	dossier, err := v.reader.Store.Dossier(a.pkg.Name)
	hasScreen := func(c review.Candidate) bool { return c.Job == a.id && c.Screen != "" }
	if err != nil || !a.job.Screen && slices.ContainsFunc(dossier.Candidates, hasScreen) {
		return nil, err
	}
	listed, err := v.reader.Archive.Binaries(ctx, a.job.New.Home(), a.pkg.Name)
	for _, b := range listed {
		if b.SourceVersion == a.pkg.Version || b.SourceVersion == "" {
			binaries = append(binaries, b.Dependency)
		}
	}
	return binaries, archive.BarInstaller(err)
}
