package vet

import (
	"context"
	"maps"
	"slices"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/dists"
	"lilygate/internal/state/config"
)

// ConfiguredSuite fills in, from the host's apt, what a suite's table leaves out.
func ConfiguredSuite(ctx context.Context, suites map[string]config.Suite, name string) (dists.Suite, error) {
	configured := suites[name]
	suite := dists.Suite{Name: configured.Dist}
	if configured.URI == "" || configured.Keyring == "" {
		var err error
		if suite, err = archive.HostSuite(ctx, configured.Dist); err != nil {
			return dists.Suite{}, err
		}
	}
	if configured.URI != "" {
		suite.URI, suite.Components, suite.SkipMissingComponents, suite.Base = configured.URI, nil, false, nil
	}
	if configured.Keyring != "" {
		suite.Keyrings, suite.InlineKeys, suite.Fingerprints = []string{configured.Keyring}, "", nil
	}
	if configured.Components != nil {
		suite.Components, suite.SkipMissingComponents = configured.Components, false
	}
	suite.CheckValidUntil = configured.CheckValidUntil
	if configured.Base != "" {
		base, err := ConfiguredSuite(ctx, suites, configured.Base)
		if err != nil {
			return dists.Suite{}, err
		}
		suite.Base = &base
	}
	return suite, nil
}

// suiteNamed returns the configuration's suite of that name, in its table or in the archive; or else that of the host's mirror.
func (r *Reader) suiteNamed(ctx context.Context, name string) (dists.Suite, error) {
	if _, isConfigured := r.Suites[name]; isConfigured {
		return ConfiguredSuite(ctx, r.Suites, name)
	}
	for _, table := range slices.Sorted(maps.Keys(r.Suites)) {
		if r.Suites[table].Dist == name {
			return ConfiguredSuite(ctx, r.Suites, table)
		}
	}
	return archive.HostSuite(ctx, name)
}
