// Package watch owns the step from an archive's indexes to the gate: which uploads
// the configuration covers, what each is compared with, and when to look again.
package watch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"

	"lilygate/internal/debian/dists"
	"lilygate/internal/digest"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/recipe"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/vet"
	"lilygate/internal/state/config"
	"lilygate/internal/state/recipedir"
)

// Setup is a configuration, with all that it names. A reload replaces it whole.
type Setup struct {
	*config.Config
	Book *recipe.Book
	// Room is how many jobs fit in the resources at once.
	Room queue.Room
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
	if s.Book, err = recipedir.Open(c.RecipeDir); err != nil {
		return nil, err
	}
	for _, via := range s.Routes() {
		s.layout = digest.Key(string(s.layout), string(via.Key()))
	}
	s.Room, err = c.Divide()
	return s, err
}

// Verify opens the files that the configuration names, and finds the suites that
// it leaves to the host's apt. It uses no network.
func (s *Setup) Verify(ctx context.Context) error {
	errs := s.verifyKeys()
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

func (s *Setup) suite(ctx context.Context, name string) (dists.Suite, error) {
	if known, found := s.suites.Load(name); found {
		return known.(dists.Suite), nil
	}
	suite, err := vet.ConfiguredSuite(ctx, s.Suites, name)
	if err != nil {
		return dists.Suite{}, err
	}
	s.suites.Store(name, suite)
	return suite, nil
}

// Tarball returns the chroot tarball of a suite, or of its nearest base that has one.
func (s *Setup) Tarball(name string) string {
	for name != "" && s.Suites[name].Tarball == "" {
		name = s.Suites[name].Base
	}
	return s.Suites[name].Tarball
}

// Routes lists the ways by which the watches' releases come.
func (s *Setup) Routes() []Route {
	var routes []Route
	for _, watch := range s.Watches {
		if watch.Incoming != "" {
			routes = append(routes, Route{Watch: watch})
		}
		if watch.Upstream {
			routes = append(routes, Route{Watch: watch, FromUpstream: true})
		}
		if watch.Branch != "" {
			routes = append(routes, Route{Watch: watch, FromUpstream: true, OnBranch: true})
		}
	}
	return routes
}

// RouteOf returns the first watch that covers a source on the named route.
func (s *Setup) RouteOf(name, source string) (Route, bool) {
	routes := s.Routes()
	i := slices.IndexFunc(routes, func(r Route) bool { return r.Name() == name && r.Matches(source) })
	if i < 0 {
		return Route{}, false
	}
	return routes[i], true
}

// Summary describes the configuration in a few words.
func (s *Setup) Summary() string {
	summary := fmt.Sprintf("watches: %d, campaigns at once: %d, cores for each: %d", len(s.Watches), s.Room.Campaigns, s.Campaign.Cores)
	if s.Cluster != nil {
		summary = fmt.Sprintf("watches: %d, campaigns run on workers", len(s.Watches))
	}
	if site := s.Review.Site(""); site != "" {
		summary += ", review pages: " + site
	}
	return summary
}

// Runnable narrows match to the sources that have a recipe, or a corpus of targets that were found.
func (s *Setup) Runnable(match func(string) bool, labels []corpus.Label) func(string) bool {
	fuzzed := map[string]bool{}
	for _, label := range labels {
		fuzzed[label.Source] = true
	}
	return func(name string) bool {
		if !match(name) {
			return false
		}
		_, hasRecipe := s.Book.For(name)
		return hasRecipe || fuzzed[name]
	}
}

// RoutesFor returns the routes that an upload to a suite may take. announced says that the archive itself named it.
func (s *Setup) RoutesFor(source, suite string, announced bool) []Route {
	routes := slices.DeleteFunc(s.Routes(), func(via Route) bool { return via.FromUpstream || !via.Matches(source) })
	named := slices.DeleteFunc(slices.Clone(routes), func(via Route) bool {
		return via.Incoming != suite && s.Suites[via.Incoming].Dist != suite
	})
	// An archive's own name for a suite may be an alias, such as unstable for sid.
	if len(named) == 0 && (suite == "" || announced) {
		return routes
	}
	return named
}
