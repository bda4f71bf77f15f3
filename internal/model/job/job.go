// Package job owns the description of a campaign: what to compare, and how
// thoroughly. A job is a plain value, so that it can be stored and sent.
package job

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/model/budget"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/recipe"
)

// Job is all that a campaign needs.
type Job struct {
	Pair
	Settings
	// Recipe is nil if the campaign is to find its own targets.
	Recipe *recipe.Recipe
	// Inherited holds OLD's corpora.
	Inherited corpus.Set
	// Expected names the .debs for which one of the daemon's screens answers.
	Expected []digest.Digest `json:",omitempty"`
}

// Pair is a release and the one that it is compared with.
type Pair struct {
	// Old is nil for a package with no earlier version.
	Old *Release `json:"old"`
	New Release  `json:"new"`
	// Through is set if they are versions of a library, to be vetted with the targets
	// of a trusted package that uses it. There is then an Old.
	Through *Release `json:"through,omitempty"`
	// Leads are inputs on which that package has been seen to change with its dependencies.
	Leads []Lead `json:"leads,omitempty"`
	// Earlier is for commits. It names the trusted ones among OLD and its ancestors, the nearest first.
	Earlier []digest.Digest `json:"earlier,omitempty"`
	// Built is set for one of the daemon's screens. It names the binary packages that NEW would bring,
	// so that each that arrives later makes another job.
	Built digest.Digest `json:"built,omitempty"`
}

// MaxEarlier is how many ancestors may hand down a corpus or a compiler's cache.
const MaxEarlier = 100

// TrustsOld is false if OLD is a commit that is under suspicion itself.
func (p Pair) TrustsOld() bool {
	return p.Old == nil || p.Old.Package.Commit == nil || slices.Contains(p.Earlier, p.Old.Package.Digest())
}

// Lead is an input that is worth a look.
type Lead struct {
	Target string `json:"target"`
	Input  []byte `json:"input"`
}

// Trusted returns the release whose targets and corpora serve. It is nil for a baseline.
func (p Pair) Trusted() *Release {
	return cmp.Or(p.Through, p.Old)
}

// ID names the pair by the content of its sources, never by their versions.
// A watched commit is named by its place on its branch, since its OLD is chosen when its turn comes.
func (p Pair) ID() digest.Digest {
	if newer := p.New.Package; newer.Commit != nil && newer.Commit.Branch != "" {
		return digest.Key(newer.Name, newer.Commit.Branch, newer.Version, string(newer.Digest()))
	}
	var older digest.Digest
	if p.Old != nil {
		older = p.Old.Package.Digest()
	}
	parts := []string{string(older), string(p.New.Package.Digest())}
	if p.Through != nil {
		parts = append(parts, string(p.Through.Package.Digest()))
	}
	if p.Built != "" {
		parts = append(parts, "built", string(p.Built))
	}
	for _, lead := range p.Leads {
		parts = append(parts, lead.Target, string(lead.Input))
	}
	return digest.Key(parts...)
}

// Release is a source package, and where it is built.
type Release struct {
	Package source.Package `json:"package"`
	// Suite supplies the chroots.
	Suite *dists.Snapshot `json:"suite"`
	// Debs, if set, are the release's binary packages in the blob store, and the archive is not asked for any.
	// Package then need have no files.
	Debs []source.Dependency `json:"debs,omitempty"`
	// Depth says how many bases below Suite the package itself was found.
	Depth int `json:"depth,omitempty"`
	// Tarball, if set, is the admin's sbuild image of the suite.
	Tarball string `json:"tarball,omitempty"`
	// History and Kept lead to the dependencies that an OLD shipped with: by its
	// .buildinfo, or else as those with which it was vetted.
	History *dists.History      `json:"history,omitempty"`
	Kept    []source.Dependency `json:"kept,omitempty"`
}

// Home returns the suite that holds the package's files, unless they came from
// a local .dsc.
func (r Release) Home() *dists.Snapshot {
	home := r.Suite
	for depth := 0; depth < r.Depth && home.Base != nil; depth++ {
		home = home.Base
	}
	return home
}

// IsToolchain reports whether the source is of a library that all use, that takes hours to build, and that cannot be instrumented.
func (r Release) IsToolchain() bool {
	return r.Package.Name == "glibc" || strings.HasPrefix(r.Package.Name, "gcc-")
}

// Repository is upstream's git repository.
type Repository struct {
	// URL may hold {source}, for a package's name.
	URL string `json:"url"`
	// Private lets it be at a loopback or private address.
	Private bool `json:"private,omitempty"`
}

// Check refuses an address that git cannot reach through a proxy, or that would put a password in reports.
func (r Repository) Check() error {
	u, err := url.Parse(strings.ReplaceAll(r.URL, "{source}", "source"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(u.Path, "{} ") {
		return errors.New(`not an http or https address without a password; write one such as "https://git.example.org/{source}.git"`)
	}
	return nil
}

// Settings says how thoroughly to vet.
type Settings struct {
	Mode Mode `json:"mode"`
	// Screen reads the archive's own binaries and the sources, and builds nothing.
	Screen bool `json:"screen,omitempty"`
	// Selective adds the pruning of that mode to another, which keeps all its own checks.
	Selective bool `json:"selective,omitempty"`
	// Duration is the time spent fuzzing NEW, over all targets.
	Duration time.Duration `json:"duration"`
	// Budget, if set, chooses the duration once the change is known.
	Budget *budget.Policy `json:"budget,omitempty"`
	Cores  int            `json:"cores"`
	// FailFast ends the campaign at the first finding.
	FailFast bool `json:"fail_fast,omitempty"`
	// Audit asks a campaign on one release for its rare, dangerous inputs.
	Audit bool `json:"audit,omitempty"`
	// BuildDepends names more packages with which to build an upstream tree.
	BuildDepends []string `json:"build_depends,omitempty"`
	// Refers says that a dependency's doing is to be passed on as a lead, and is no finding.
	Refers bool `json:"refers,omitempty"`
	// Repository, if it has an address, is where NEW's tarball should have come from.
	Repository Repository `json:"repository,omitzero"`
	// Ensemble adds to the recipe's.
	recipe.Ensemble
}
