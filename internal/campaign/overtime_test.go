package campaign_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/campaign"
	"lilygate/internal/check"
	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/model/budget"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/state/recipedir"
)

const hashedKey = `
	uint64_t hash = 0;
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ data[i]) * 0x100000001b3;
	if (hash * hash == 0x2545f4914f6cdd1d)
		words = system("true");`

// withBudget vets a change to sprout with a budget, as a watch does.
func withBudget(t *testing.T, teatime time.Duration, plants fixture.Plants) report.Report {
	t.Helper()
	w := fixture.Workshop(t)
	release := func(version string, plants fixture.Plants) job.Release {
		pkg, err := source.Import(fixture.Sprout(t, version, plants), w.Blobs)
		require.NoError(t, err)
		return job.Release{Package: pkg, Suite: fixture.Snapshot(t, w, fixture.Suite(t))}
	}
	r, err := recipedir.Load(fixture.Path(t, "recipes", "sprout"))
	require.NoError(t, err)
	policy := budget.Policy{Least: budget.Teatime, Most: budget.Bedtime, Durations: budget.Durations{budget.Teatime: teatime, budget.Bedtime: time.Minute}}

	result, err := campaign.Run(t.Context(), *w, job.Job{
		Pair:     job.Pair{Old: new(release("1.0", nil)), New: release("1.1", plants)},
		Settings: job.Settings{Mode: job.Default, Budget: &policy, Cores: 1}, Recipe: &r,
	}, check.Unwatched{})
	require.NoError(t, err)
	return result.Report
}

func TestALockedBranchEarnsMoreTime(t *testing.T) {
	r := withBudget(t, 3*time.Second, fixture.Plants{"body": hashedKey})
	require.Equal(t, report.Suspicious, r.Verdict, r.Reason)
	assert.GreaterOrEqual(t, r.Targets[0].SecondsFuzzed, 4.5)
}

func TestASettledChangeEndsTheFuzzingEarly(t *testing.T) {
	const teatime = 15 * time.Second
	r := withBudget(t, teatime, fixture.Plants{"body": "\t/* For a debugger, since 1.1. */\n\tvolatile size_t seen = size;\n"})
	require.Equal(t, report.Clean, r.Verdict, r.Reason)
	assert.Less(t, r.Targets[0].SecondsFuzzed, teatime.Seconds())
	assert.Contains(t, r.Budget, "early, with all of the change run")
}
