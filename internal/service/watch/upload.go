package watch

import (
	"context"
	"maps"
	"slices"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/model/job"
)

// Upload is a pair, with what the archive has built of it.
type Upload struct {
	job.Pair
	// Binaries names the binary packages that NEW would bring. It is empty unless they can be screened, which takes OLD's too.
	Binaries digest.Digest
	// Unbuilt says that the archive has yet to build NEW.
	Unbuilt bool
	// Rebuild says that the source has shipped, so that both sides are named by their binary packages alone.
	Rebuild bool
}

// Screen returns the job that screens it.
func (u Upload) Screen() job.Pair {
	u.Built = u.Binaries
	return u.Pair
}

// uploadsOf is for pairs that are not screened.
func uploadsOf(pairs []job.Pair) []Upload {
	uploads := make([]Upload, len(pairs))
	for i, p := range pairs {
		uploads[i].Pair = p
	}
	return uploads
}

// Uploads is [Round.Pairs] with the binary packages, and with the rebuilds of sources that have no newer version.
func (r *Round) Uploads(ctx context.Context, via Route, match func(string) bool, version string) ([]Upload, error) {
	pairs, err := r.Pairs(ctx, via, match, version)
	if err != nil {
		return nil, err
	}
	paired, predecessors := map[string]bool{}, map[string]bool{}
	for _, p := range pairs {
		paired[p.New.Package.Name] = true
		if p.Old != nil {
			predecessors[p.Old.Package.Name] = true
		}
	}
	isWanted := func(name string) bool { return predecessors[name] || match(name) }
	built, err := r.builds(ctx, via, archive.Matching(match), archive.Matching(isWanted))
	if err != nil {
		return nil, err
	}
	uploads := uploadsOf(pairs)
	for i, u := range uploads {
		if u.New.Package.Unreadable != "" {
			continue
		}
		binaries := built.name(buildOf(u.New.Package))
		uploads[i].Unbuilt = binaries == ""
		if u.Old == nil || built.isShipped(buildOf(u.Old.Package)) {
			uploads[i].Binaries = binaries
		}
	}
	rebuilds := built.rebuilds()
	for _, name := range slices.Sorted(maps.Keys(rebuilds)) {
		if b := rebuilds[name]; !paired[name] && (version == "" || source.Compare(version, b.version) == 0) {
			uploads = append(uploads, built.rebuild(b))
		}
	}
	return uploads, nil
}

// Jobs returns those that a route queues for an upload.
func (r Route) Jobs(u Upload) (jobs []job.Pair) {
	if r.Exempts(u.Pair) {
		return nil
	}
	if u.Binaries != "" {
		jobs = append(jobs, u.Screen())
	}
	if !r.onlyScreens(u) {
		jobs = append(jobs, u.Pair)
	}
	return jobs
}

// onlyScreens is false of an upload that can never be screened, whatever the watch's depth.
func (r Route) onlyScreens(u Upload) bool {
	return u.Rebuild || r.ScreenOnly && (u.Binaries != "" || u.Unbuilt)
}
