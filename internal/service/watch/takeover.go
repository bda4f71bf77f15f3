package watch

import (
	"context"
	"errors"
	"slices"

	"lilygate/internal/model/job"
	"lilygate/internal/policy/pair"
)

// addPredecessors enters in shipped, under the name of each new source, the shipped one that it takes over.
func (r *Round) addPredecessors(ctx context.Context, via Route, shipped, incoming map[string]job.Release) error {
	builds, replaces := map[string][]string{}, map[string][]string{}
	for name := range incoming {
		if _, known := shipped[name]; !known {
			builds[name], replaces[name] = nil, nil
		}
	}
	if len(builds) == 0 {
		return nil
	}
	owners, err := r.claims(ctx, via, builds, replaces)
	if err != nil || len(owners) == 0 {
		return err
	}
	owning := map[string]bool{}
	for _, owner := range owners {
		owning[owner] = true
	}
	releases, err := r.Usable(ctx, via.Shipped, func(name string) bool { return owning[name] })
	for name := range builds {
		if release, found := releases[pair.Predecessor(pair.Claims{Builds: builds[name], Replaces: replaces[name]}, owners)]; found {
			shipped[name] = release
		}
	}
	return err
}

// claims fills in what some incoming sources build and replace, and returns the shipped sources that own those packages.
func (r *Round) claims(ctx context.Context, via Route, builds, replaces map[string][]string) (map[string]string, error) {
	incoming, incomingErr := r.Snapshot(ctx, via.Incoming)
	shipped, shippedErr := r.Snapshot(ctx, via.Shipped)
	err := errors.Join(incomingErr, shippedErr)
	if err == nil {
		err = r.reader.Archive.DeclaredBinaries(ctx, incoming, builds)
	}
	if err == nil && !r.hasty {
		err = r.reader.Archive.Replaced(ctx, incoming, replaces)
	}
	if err != nil {
		return nil, err
	}
	claimed := map[string]bool{}
	for name := range builds {
		for _, binary := range slices.Concat(builds[name], replaces[name]) {
			claimed[binary] = true
		}
	}
	return r.reader.Archive.Owners(ctx, shipped, claimed)
}
