package git_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/git"
)

func open(tb testing.TB, dir string) *git.Repository {
	tb.Helper()
	r, err := git.Open(dir)
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, r.Close()) })
	return r
}

func resolve(t *testing.T, dir, name string) *git.Commit {
	t.Helper()
	c, err := open(t, dir).Resolve(name)
	require.NoError(t, err)
	return c
}

// forked has a branch that has merged main once, and a main that has gone on.
func forked(tb testing.TB) fixture.Repository {
	tb.Helper()
	r := fixture.NewRepository(tb, tb.TempDir())
	r.Run(`mkdir sub; echo 1 >sub/a; save; git tag -a -m first v1; git branch topic; echo 2 >b; save
		git checkout -q topic; echo 3 >c; save; git merge -q --no-edit main; git gc -q; echo 4 >c; save
		git checkout -q main; echo 5 >b; save`)
	return r
}

func export(t *testing.T, c *git.Commit) (map[string]string, source.Commit) {
	t.Helper()
	var packed bytes.Buffer
	described, err := c.Export(&packed, git.RecipeDir)
	require.NoError(t, err)
	unpacked, err := gzip.NewReader(&packed)
	require.NoError(t, err)
	files := map[string]string{}
	for r := tar.NewReader(unpacked); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return files, described
		}
		require.NoError(t, err)
		content, err := io.ReadAll(r)
		require.NoError(t, err)
		if header.Typeflag != tar.TypeDir {
			files[header.Name] = string(content) + header.Linkname
		}
	}
}

func TestRevisionsMeanWhatTheyDoToGit(t *testing.T) {
	r := forked(t)
	other := t.TempDir()
	r.Run("git worktree add -q --detach " + other + "/tree topic; git clone -q --bare . " + other + "/bare.git; git clone -q --shared . " + other + "/shared")
	id := r.Run("git rev-parse topic~2")
	for _, dir := range []string{r.Dir + "/sub", other + "/tree", other + "/bare.git"} {
		for _, name := range []string{"HEAD", "@~", "v1", "v1^0", "v1^{commit}", "refs/heads/topic~1^2", "topic^^", id, id[:7]} {
			assert.Equal(t, r.Run("git -C "+dir+" rev-parse "+name+"^{commit}"), resolve(t, dir, name).ID(), "%s in %s", name, dir)
		}
	}
	assert.Equal(t, id, resolve(t, other+"/shared", "origin/topic~2").ID())
	r.Run("git update-ref refs/heads/" + id + " main")
	assert.Equal(t, id, resolve(t, r.Dir, id).ID())
}

func TestBase(t *testing.T) {
	r := forked(t)
	for revisions, want := range map[[2]string]string{
		{"topic~1", ""}: "topic~2", {"topic", "main"}: "main~1", {"main", "topic"}: "main~1", {"topic~2", "main"}: "v1", {"v1", "main"}: "main",
	} {
		base, err := resolve(t, r.Dir, revisions[0]).Base(revisions[1])
		require.NoError(t, err)
		assert.Equal(t, resolve(t, r.Dir, want).ID(), base.ID(), revisions)
	}
	base, err := resolve(t, r.Dir, "v1").Base("")
	require.NoError(t, err)
	assert.Nil(t, base)
}

func TestWhatIsNotThereSaysHowToGetIt(t *testing.T) {
	r, shallow := forked(t), t.TempDir()
	r.Run("git clone -q --depth=1 --no-single-branch file://$PWD " + shallow)
	for _, base := range []string{"", "origin/topic"} {
		_, err := resolve(t, shallow, "HEAD").Base(base)
		assert.ErrorContains(t, err, "git fetch --unshallow")
	}
	for name, want := range map[string]string{"v2": "or fetch it", "../../config": "not one commit", "main..topic": "--base", "HEAD^2": "no parent 2"} {
		_, err := open(t, shallow).Resolve(name)
		assert.ErrorContains(t, err, want)
	}
	_, err := git.Open(t.TempDir())
	assert.ErrorContains(t, err, "--repo")
}

func TestNothingInARepositoryRunsOrHidesAFile(t *testing.T) {
	r, ran := fixture.NewRepository(t, t.TempDir()), filepath.Join(t.TempDir(), "ran")
	r.Run(`echo '* export-ignore filter=own' >.gitattributes; echo text >a; ln -s /etc link; save
		echo other >a; git replace HEAD:a "$(git hash-object -w a)"
		for key in filter.own.smudge filter.own.clean core.fsmonitor; do git config $key 'touch ` + ran + `'; done; echo 'not [ config' >>.git/config`)
	files, _ := export(t, resolve(t, r.Dir, "HEAD"))
	assert.Equal(t, map[string]string{".gitattributes": "* export-ignore filter=own\n", "a": "text\n", "link": "/etc"}, files)
	assert.NoFileExists(t, ran)
}

func TestSubmodules(t *testing.T) {
	inner, r, plain := forked(t), fixture.NewRepository(t, t.TempDir()), t.TempDir()
	r.Run("git submodule -q add " + inner.Dir + " lib/inner; save; git -C lib/inner checkout -q v1; save; echo a >a; save; git clone -q . " + plain)
	files, _ := export(t, resolve(t, r.Dir, "HEAD~2"))
	assert.Equal(t, "5\n", files["lib/inner/b"])

	var described [3]source.Commit
	for i, name := range []string{"HEAD", "HEAD~1", "HEAD~2"} {
		_, described[i] = export(t, resolve(t, plain, name))
	}
	none := func(string) bool { return false }
	assert.NoError(t, described[0].CheckSubmodules(&described[1], none))
	assert.ErrorContains(t, described[1].CheckSubmodules(&described[2], none), "git submodule update")
}

func TestOnlyContentLeavesTheShapeAlone(t *testing.T) {
	r := fixture.NewRepository(t, t.TempDir())
	r.Run("echo 1 >a; ln -s a link; save")
	for script, same := range map[string]bool{"echo 2 >>a": true, "chmod +x a": false, "ln -sf b link": false, "touch b": false} {
		r.Run(script + "; save")
		_, older := export(t, resolve(t, r.Dir, "HEAD~"))
		_, newer := export(t, resolve(t, r.Dir, "HEAD"))
		assert.Equal(t, same, older.Shape == newer.Shape, script)
	}
}

func TestATreeOfTreesIsRefused(t *testing.T) {
	r := fixture.NewRepository(t, t.TempDir())
	id := r.Run(`tree=$(git mktree </dev/null); for _ in {1..130}; do tree=$(printf '40000 tree %s\ta\n' $tree | git mktree); done; git commit-tree -m deep $tree`)
	_, err := resolve(t, r.Dir, id).Export(io.Discard, git.RecipeDir)
	assert.ErrorContains(t, err, "128 levels")
}

// Each bomb is many folders that are all one tree, of copies of one blob, and then one more file of one byte.
func TestATreeBombIsRefusedUnread(t *testing.T) {
	r := fixture.NewRepository(t, t.TempDir())
	for want, bomb := range map[string]string{"2000000 files": "folders=2000 files=999 size=0", "4 GiB": "folders=256 files=256 size=64K"} {
		id := r.Run(bomb + `
			zeros() { head -c $1 /dev/zero | git hash-object -w --stdin; }
			copies() { seq -f "$1"$'\t%g' $2; }
			tree=$(copies "100644 blob $(zeros $size)" $files | git mktree)
			git commit-tree -m bomb $({ copies "40000 tree $tree" $folders; echo "100644 blob $(zeros 1)"$'\tlast'; } | git mktree)`)
		var packed bytes.Buffer
		_, err := resolve(t, r.Dir, id).Export(&packed, git.RecipeDir)
		assert.ErrorContains(t, err, "limit of "+want)
		assert.Zero(t, packed.Len())
	}
}

func TestWhatATreeSaysOfItself(t *testing.T) {
	r := fixture.NewRepository(t, t.TempDir())
	r.Run(`mkdir debian .lilygate; printf 'PROJECT( Fern_Tools\r\n C)' >CMakeLists.txt; echo a >.lilygate/a; touch debian/rules
		printf '# A comment\n\nSource: fern\n#Build-Depends: a\nBuild-Depends: b\n\nPackage: fern\n' >debian/control; save`)
	c := resolve(t, r.Dir, "HEAD")
	assert.Equal(t, []string{"fern", "fern-tools"}, c.Names()[:2])
	_, described := export(t, c)
	assert.Equal(t, "Source: fern\nBuild-Depends: b\n", described.Control)
	folder, err := c.Folder(git.RecipeDir, 2)
	require.NoError(t, err)
	content, _ := fs.ReadFile(folder, "a")
	assert.Equal(t, "a\n", string(content))
	_, err = c.Folder(git.RecipeDir, 1)
	assert.ErrorContains(t, err, "limit")
}

func FuzzResolve(f *testing.F) {
	r := forked(f)
	all, opened := r.Run("git rev-list --all"), open(f, r.Dir)
	f.Add("topic~1^2")
	f.Add("../HEAD")
	f.Fuzz(func(t *testing.T, name string) {
		if c, err := opened.Resolve(name); err == nil {
			assert.Contains(t, all, c.ID())
		}
	})
}
