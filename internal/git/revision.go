package git

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// Commit is one of a repository's.
type Commit struct {
	repository *Repository
	object     *object.Commit
}

// ID returns the commit's whole hash.
func (c *Commit) ID() string {
	return c.object.Hash.String()
}

// Short returns as much of a commit's id as names it in a report.
func Short(id string) string {
	const digits = 12
	return id[:min(len(id), digits)]
}

const deepen = `run "git fetch --unshallow", or have the CI clone all the history`

var (
	revision = regexp.MustCompile(`^([^~^\s]+)((?:[~^]\d{0,6})*)(?:\^\{(?:commit)?\})?$`)
	step     = regexp.MustCompile(`([~^])(\d*)`)
	hashLike = regexp.MustCompile(`^[0-9a-fA-F]{4,40}$`)
)

// Resolve finds a commit by a reference or a hash, with any steps of ~ and ^ after it.
func (r *Repository) Resolve(name string) (*Commit, error) {
	parts := revision.FindStringSubmatch(strings.TrimSpace(name))
	if parts == nil || strings.Contains(name, "..") || strings.Contains(name, "@{") {
		return nil, fmt.Errorf("%.80q is not one commit; give a branch, a tag or a hash, and the other end of a range with --base", name)
	}
	c, err := r.named(parts[1])
	for _, s := range step.FindAllStringSubmatch(parts[2], -1) {
		generations, which := 1, 1
		if n, _ := strconv.Atoi(cmp.Or(s[2], "1")); s[1] == "~" || n == 0 {
			generations = n
		} else {
			which = n
		}
		for ; generations > 0 && err == nil; generations-- {
			c, err = c.parent(which)
		}
	}
	return c, err
}

func (r *Repository) named(name string) (*Commit, error) {
	if name == "@" {
		name = "HEAD"
	}
	// A whole hash comes before a reference, or a branch could pose as the base.
	for _, rule := range plumbing.RefRevParseRules {
		if ref, err := storer.ResolveReference(r.objects, plumbing.ReferenceName(fmt.Sprintf(rule, name))); err == nil && !plumbing.IsHash(name) && !ref.Hash().IsZero() {
			return r.peel(ref.Hash())
		}
	}
	var found []*Commit
	if hashLike.MatchString(name) {
		prefix, _ := hex.DecodeString(name[:len(name)&^1]) // It has been checked.
		hashes, _ := r.objects.HashesWithPrefix(prefix)
		if plumbing.IsHash(name) {
			hashes = []plumbing.Hash{plumbing.NewHash(name)}
		}
		for _, hash := range hashes {
			if c, err := r.peel(hash); err == nil && strings.HasPrefix(hash.String(), strings.ToLower(name)) {
				found = append(found, c)
			}
		}
	}
	switch len(found) {
	case 0:
		if r.objects.lost != nil {
			return nil, fmt.Errorf("%s has no commit %.80q: %w", r.Root, name, r.objects.lost)
		}
		return nil, fmt.Errorf("%s has no commit %.80q; check the name, or fetch it: a CI's clone often has one branch, and little of its history", r.Root, name)
	case 1:
		return found[0], nil
	default:
		return nil, fmt.Errorf("%s begins the hashes of %d commits; give more of it", name, len(found))
	}
}

// peel follows tags to a commit.
func (r *Repository) peel(hash plumbing.Hash) (*Commit, error) {
	const deepest = 16
	for range deepest {
		if tag, err := object.GetTag(r.objects, hash); err == nil {
			hash = tag.Target
		}
	}
	c, err := object.GetCommit(r.objects, hash)
	if err != nil && r.objects.lost != nil {
		return nil, fmt.Errorf("commit %s: %w: %w", Short(hash.String()), err, r.objects.lost)
	}
	if err != nil {
		return nil, fmt.Errorf("commit %s: %w; fetch it, into a repository whose hashes are SHA-1", Short(hash.String()), err)
	}
	return &Commit{repository: r, object: c}, nil
}

// parent counts from 1.
func (c *Commit) parent(which int) (*Commit, error) {
	if which > c.object.NumParents() {
		return nil, fmt.Errorf("commit %s has no parent %d", Short(c.ID()), which)
	}
	parent, err := c.object.Parent(which - 1)
	if err != nil {
		return nil, fmt.Errorf("the parent of %s is not in this shallow clone (%w); %s", Short(c.ID()), err, deepen)
	}
	return &Commit{repository: c.repository, object: parent}, nil
}

// Base returns what a commit is compared with: its first parent, or where it
// left the history of the named revision. That is nil for a root commit.
func (c *Commit) Base(name string) (*Commit, error) {
	if name == "" && c.object.NumParents() == 0 {
		return nil, nil
	} else if name == "" {
		return c.parent(1)
	}
	other, err := c.repository.Resolve(name)
	if err != nil {
		return nil, err
	}
	theirs := map[plumbing.Hash]bool{}
	allTheirs := other.walk(func(ancestor *object.Commit) bool {
		theirs[ancestor.Hash] = true
		return true
	})
	// Against a revision that has merged it already, the merge base would be the commit itself.
	if theirs[c.object.Hash] {
		return other, nil
	}
	var shared []*Commit
	allOurs := c.walk(func(ancestor *object.Commit) bool {
		if theirs[ancestor.Hash] {
			shared = append(shared, &Commit{repository: c.repository, object: ancestor})
		}
		return !theirs[ancestor.Hash]
	})
	if shared == nil && (!allTheirs || !allOurs) {
		return nil, fmt.Errorf("the commit and its base share no history within the limit of %d commits; rebase it, or compare it with its parent", maxHistory)
	} else if shared == nil {
		return nil, errors.New("the commit and its base share no history here; " + deepen)
	}
	return latest(shared), nil
}

// latest returns one of some commits that is no other's ancestor. Dates play no part, since anyone can set them.
func latest(commits []*Commit) *Commit {
	behind := map[plumbing.Hash]bool{}
	for _, c := range commits {
		c.walk(func(ancestor *object.Commit) bool {
			known := behind[ancestor.Hash]
			behind[ancestor.Hash] = known || ancestor.Hash != c.object.Hash
			return !known
		})
	}
	return commits[max(0, slices.IndexFunc(commits, func(c *Commit) bool { return !behind[c.object.Hash] }))]
}

// maxHistory is how many commits a search looks at.
const maxHistory = 200_000

// walk visits a commit and those of its ancestors that the clone has, the nearest
// first. It goes on to a commit's parents if visit returns true. It reports whether it ended within the limit.
func (c *Commit) walk(visit func(*object.Commit) bool) bool {
	seen, queue := map[plumbing.Hash]bool{}, []*object.Commit{c.object}
	for ; len(queue) > 0 && len(seen) < maxHistory; queue = queue[1:] {
		if !visit(queue[0]) {
			continue
		}
		for _, hash := range queue[0].ParentHashes {
			if seen[hash] {
				continue
			}
			seen[hash] = true
			if parent, err := object.GetCommit(c.repository.objects, hash); err == nil {
				queue = append(queue, parent)
			}
		}
	}
	return len(queue) == 0
}

// Ancestors returns the ids of the nearest, from the commit's own on. The oldest may be beyond a shallow clone.
func (c *Commit) Ancestors(most int) []string {
	ids := []string{c.ID()}
	c.walk(func(ancestor *object.Commit) bool {
		for _, hash := range ancestor.ParentHashes {
			ids = append(ids, hash.String())
		}
		return len(ids) < most
	})
	return ids
}
