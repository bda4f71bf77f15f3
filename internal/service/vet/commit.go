package vet

import (
	"cmp"
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/git"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
	"lilygate/internal/state/recipedir"
)

// maxAncestors is how far back a corpus is looked for.
const maxAncestors = 2000

// Revision names a commit as a user does. All but Repo and Name may be empty.
type Revision struct {
	Repo, Name, Base, Recipe string
}

// Change is a commit and its base, found in a repository that is still open.
type Change struct {
	*git.Repository
	// Recipe is nil if the targets are to be found.
	Recipe *recipe.Recipe

	// base is nil for a root commit.
	own, base       *git.Commit
	name, recipeDir string
}

// FindChange reads all that may be wrong with a revision, before anything is downloaded. The caller must close the change.
func FindChange(rev Revision, book *recipe.Book, stateDir string) (_ *Change, err error) {
	c := &Change{recipeDir: git.RecipeDir}
	if c.Repository, err = git.Open(rev.Repo); err != nil {
		return nil, &OperandError{Err: err}
	}
	if c.own, err = c.Resolve(rev.Name); err == nil {
		c.base, err = c.own.Base(rev.Base)
	}
	if err == nil {
		err = c.chooseRecipe(rev.Recipe, book)
	}
	if dir, inside := c.Within(stateDir); err == nil && inside && c.own.Has(dir) {
		err = operandErrorf("the commit has files in the state directory %s, where they could pass for builds; keep the state elsewhere", stateDir)
	}
	if err != nil {
		_ = c.Close() // It was only read.
		return nil, &OperandError{Err: err}
	}
	return c, nil
}

// chooseRecipe takes nothing from the commit or the work tree, unless there is no base.
func (c *Change) chooseRecipe(named string, book *recipe.Book) (err error) {
	trusted := cmp.Or(c.base, c.own)
	names := trusted.Names()
	dir, inTree := c.Within(strings.TrimSuffix(named, recipedir.ManifestName))
	if _, known := book.For(strings.ToLower(named)); named == "" {
		dir, inTree = git.RecipeDir, true
	} else if known && !strings.Contains(named, "/") {
		inTree = false
	}
	var chosen recipe.Recipe
	switch manifest := path.Join(dir, recipedir.ManifestName); {
	case inTree && trusted.Has(manifest):
		files, err := trusted.Folder(dir, recipedir.MaxRecipeSize)
		if c.recipeDir = dir; err == nil {
			chosen, err = recipedir.LoadFS(files, git.Short(trusted.ID())+":"+dir)
		}
		if err != nil {
			return err
		}
	case named == "":
		chosen, _ = book.ForProject(names)
	case inTree && c.own.Has(dir) && dir != ".":
		return operandErrorf("the base has no recipe in %s, and a commit cannot bring its own; merge the recipe first, or keep it outside the repository", named)
	default:
		if chosen, err = recipedir.Resolve(book, named); err != nil {
			return err
		}
	}
	if c.name = cmp.Or(chosen.Source, names[0]); chosen.Source != "" {
		c.Recipe = &chosen
	}
	return nil
}

// PairChange makes source packages of both sides, to be built in a suite of the host's mirror.
func (r *Reader) PairChange(ctx context.Context, c *Change, suite string) (p job.Pair, err error) {
	snapshot, err := r.readHostSuite(ctx, suite, false)
	if err != nil {
		return p, err
	}
	export := func(of *git.Commit) (release job.Release, err error) {
		release.Suite = snapshot
		release.Package, err = source.FromCommit(c.name, git.Short(of.ID()), r.Blobs, func(w io.Writer) (source.Commit, error) { return of.Export(w, c.recipeDir) })
		return release, err
	}
	if p.New, err = export(c.own); err != nil || c.base == nil {
		return p, err
	}
	older, err := export(c.base)
	if err != nil {
		return p, err
	}
	p.Old = &older
	p.Earlier, err = r.earlier(older.Package, c.base.Ancestors(maxAncestors))
	return p, err
}

// earlier returns the base and those of its ancestors that have left a corpus, less any that is under suspicion.
func (r *Reader) earlier(base source.Package, ancestors []string) ([]digest.Digest, error) {
	labels, err := r.Store.Labels()
	if err != nil {
		return nil, err
	}
	d, err := r.Store.Dossier(base.Name)
	if err != nil {
		return nil, err
	}
	// One tree may be that of several commits, as after a revert.
	trees, fuzzed := map[string]digest.Digest{}, map[digest.Digest]bool{}
	for _, release := range d.Releases {
		trees[release.Version] = release.Digest
	}
	for _, label := range labels {
		trees[label.Version], fuzzed[label.Digest] = label.Digest, fuzzed[label.Digest] || label.Accepted
	}
	found := []digest.Digest{base.Digest()}
	for _, id := range ancestors {
		if tree := trees[git.Short(id)]; fuzzed[tree] && !slices.Contains(found, tree) && len(found) < job.MaxEarlier {
			found = append(found, tree)
		}
	}
	return slices.DeleteFunc(found, func(tree digest.Digest) bool {
		standing := d.Standing(tree)
		suspected := slices.ContainsFunc(d.Release(tree).Vettings, func(v review.Vetting) bool { return v.Verdict == report.Suspicious })
		return standing == review.Reject || suspected && standing != review.Accept
	}), nil
}
