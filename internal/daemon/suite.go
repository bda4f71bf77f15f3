package daemon

import (
	"context"

	"lilygate/internal/archive"
	"lilygate/internal/config"
)

// resolveSuite fills in, from the host's apt, what a suite's table leaves out.
func resolveSuite(ctx context.Context, c *config.Config, name string) (archive.Suite, error) {
	configured := c.Suites[name]
	suite := archive.Suite{Name: configured.Dist}
	if configured.URI == "" || configured.Keyring == "" {
		var err error
		if suite, err = archive.HostSuite(ctx, configured.Dist); err != nil {
			return archive.Suite{}, err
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
		base, err := resolveSuite(ctx, c, configured.Base)
		suite.Base = &base
		return suite, err
	}
	return suite, nil
}

// tarballOf returns the chroot tarball of a suite, or of its nearest base that has one.
func tarballOf(c *config.Config, name string) string {
	for name != "" && c.Suites[name].Tarball == "" {
		name = c.Suites[name].Base
	}
	return c.Suites[name].Tarball
}
