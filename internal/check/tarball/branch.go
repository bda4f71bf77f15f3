package tarball

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"lilygate/internal/debian/source"
	"lilygate/internal/git"
	"lilygate/internal/model/job"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

// Branch is one that is watched.
type Branch struct {
	job.Repository
	Source, Name string
	// Seen is the id of the last commit that was taken from it, if any was.
	Seen string
	// Each asks for every new commit, and not only for the tip.
	Each bool
}

// Follow returns the commits that have come since the last look, the oldest first and without their
// versions. At the first look that is the tip, after its parent. A rewritten history gives only the tip.
func Follow(ctx context.Context, w *chroot.Workshop, base chroot.Chroot, b Branch) (commits []source.Package, err error) {
	p, url := &prober{workshop: w, options: Options{AllowPrivate: b.Private}}, strings.ReplaceAll(b.URL, "{source}", b.Source)
	if p.tools, err = base.Extend(ctx, installing("git and the autotools", "git-tools.sh")); err != nil {
		return nil, err
	}
	spec := sandbox.Spec{Root: p.tools.Layers}
	tip, _, err := p.online(ctx, "asking "+url+" about "+b.Name, spec, chroot.Script("branch.sh", url, b.Name), checking)
	if tip = strings.TrimSpace(tip); err != nil || tip == b.Seen && tip != "" {
		return nil, err
	} else if tip == "" {
		return nil, fmt.Errorf("%s has no branch %q; fix the watch's branch", url, b.Name)
	}
	clone, err := w.Sandbox.NewLayer()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.Sandbox.Discard(clone)) }()
	spec.Mounts = []sandbox.Mount{output(clone)}
	history, _, err := p.online(ctx, "fetching "+b.Name, spec, chroot.Script("branch.sh", url, b.Name, strconv.Itoa(maxCommits+1)), fetching)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Backward(b.wanted(strings.Fields(history))) {
		pkg, err := source.FromCommit(b.Source, "", w.Blobs, func(out io.Writer) (source.Commit, error) {
			return exporter.Call(ctx, w.Sandbox, sandbox.Spec{
				Mounts: []sandbox.Mount{{Layer: clone, At: "/out"}}, Stdout: out, Log: io.Discard, Limits: sandbox.Limits{Time: maxTime, Output: git.MaxSize},
			}, id)
		})
		if err != nil {
			return nil, err
		}
		pkg.Commit.Branch, commits = b.Name, append(commits, pkg)
	}
	return commits, nil
}

// wanted takes a history that begins with the tip.
func (b Branch) wanted(history []string) []string {
	count := slices.Index(history, b.Seen)
	switch {
	case b.Seen == "":
		count = 2
	case count < 0 || !b.Each:
		count = 1
	}
	return history[:min(len(history), count)]
}

// exporter reads in the sandbox, since the repository is a stranger's.
var exporter = sandbox.Jailed("export", func(id string) (source.Commit, error) {
	r, err := git.Open("/out/clone")
	if err != nil {
		return source.Commit{}, err
	}
	defer r.Close()
	c, err := r.Resolve(id)
	if err != nil {
		return source.Commit{}, err
	}
	return c.Export(os.Stdout, git.RecipeDir)
})
