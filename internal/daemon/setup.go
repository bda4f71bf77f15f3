package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"

	"lilygate/internal/archive"
	"lilygate/internal/config"
	"lilygate/internal/digest"
	"lilygate/internal/recipe"
)

// Setup is a configuration, with all that it names. A reload replaces it whole.
type Setup struct {
	*config.Config
	Book *recipe.Book
	// Slots is how many campaigns fit in the resources at once.
	Slots int
	// layout names all the routes, since which candidates are whose depends on that.
	layout digest.Digest
	// suites finds each suite once, since asking the host's apt takes a while.
	suites sync.Map
}

// Load reads the configuration at path, and its recipes.
func Load(path string) (*Setup, error) {
	c, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	s := &Setup{Config: c}
	if s.Book, err = recipe.Open(c.RecipeDir); err != nil {
		return nil, err
	}
	for _, via := range s.routes() {
		s.layout = digest.Key(string(s.layout), string(via.key()))
	}
	s.Slots, err = c.Divide()
	return s, err
}

// Verify opens the files that the configuration names, and finds the suites that
// it leaves to the host's apt. It uses no network.
func (s *Setup) Verify(ctx context.Context) error {
	var errs []error
	for name, suite := range s.Suites {
		_, err := s.suite(ctx, name)
		for _, path := range []string{suite.Keyring, suite.Tarball} {
			if path != "" && err == nil {
				err = readable(path)
			}
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("suite %s: %w", name, err))
		}
	}
	for _, path := range s.SecretFiles() {
		_, err := config.ReadSecret(path)
		errs = append(errs, err)
	}
	if s.Cluster != nil && s.Cluster.CAFile != "" {
		errs = append(errs, readable(s.Cluster.CAFile))
	}
	if s.Mail != nil && s.Mail.Sendmail != "" {
		if _, err := exec.LookPath(s.Mail.Sendmail); err != nil {
			errs = append(errs, fmt.Errorf("[mail]: %w; install a mail server, or set smtp", err))
		}
	}
	return errors.Join(errs...)
}

func readable(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return file.Close()
}

// suite fills in, from the host's apt, what a suite's table leaves out.
func (s *Setup) suite(ctx context.Context, name string) (archive.Suite, error) {
	if known, found := s.suites.Load(name); found {
		return known.(archive.Suite), nil
	}
	configured := s.Suites[name]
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
		base, err := s.suite(ctx, configured.Base)
		if err != nil {
			return archive.Suite{}, err
		}
		suite.Base = &base
	}
	s.suites.Store(name, suite)
	return suite, nil
}

// tarball returns the chroot tarball of a suite, or of its nearest base that has one.
func (s *Setup) tarball(name string) string {
	for name != "" && s.Suites[name].Tarball == "" {
		name = s.Suites[name].Base
	}
	return s.Suites[name].Tarball
}

// routes lists the ways by which the watches' releases come.
func (s *Setup) routes() []route {
	var routes []route
	for _, watch := range s.Watches {
		if watch.Incoming != "" {
			routes = append(routes, route{Watch: watch})
		}
		if watch.Upstream {
			routes = append(routes, route{Watch: watch, fromUpstream: true})
		}
		if watch.Branch != "" {
			routes = append(routes, route{Watch: watch, fromUpstream: true, onBranch: true})
		}
	}
	return routes
}

// routeOf returns the first watch that covers a source on the named route.
func (s *Setup) routeOf(name, source string) (route, bool) {
	routes := s.routes()
	i := slices.IndexFunc(routes, func(r route) bool { return r.name() == name && r.Matches(source) })
	if i < 0 {
		return route{}, false
	}
	return routes[i], true
}

// Summary describes the configuration in a few words.
func (s *Setup) Summary() string {
	summary := fmt.Sprintf("watches: %d, campaigns at once: %d, cores for each: %d", len(s.Watches), s.Slots, s.Campaign.Cores)
	if s.Cluster != nil {
		summary = fmt.Sprintf("watches: %d, campaigns run on workers", len(s.Watches))
	}
	if site := s.Review.Site(""); site != "" {
		summary += ", review pages: " + site
	}
	return summary
}
