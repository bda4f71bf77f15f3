// Package upkeep owns the care of a state directory: proving it whole, copying
// it, and keeping it from growing without end.
package upkeep

import (
	"context"
	"maps"
	"slices"

	"lilygate/internal/state/statedir"
	"lilygate/internal/state/store"
)

// Health is what a check found.
type Health struct {
	store.Census
	Files int `json:"files"`
}

// Check verifies the database, and every file that it names.
func Check(ctx context.Context, state *statedir.State) (Health, error) {
	census, err := state.Store.Check()
	if err != nil {
		return Health{}, err
	}
	health := Health{Census: census}
	held, err := state.Store.Held()
	health.Complain(err, "the list of files")
	for _, name := range slices.Sorted(maps.Keys(held.Needed)) {
		if ctx.Err() != nil {
			return Health{}, context.Cause(ctx)
		}
		health.Files++
		health.Complain(state.Blobs.Verify(name), "file %s of %s", name.Short(), held.Needed[name])
	}
	return health, nil
}
