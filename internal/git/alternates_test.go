package git_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/git"
)

// chained has the clones one, two and three, each --shared with the one before, and each with a commit of its own.
func chained(t *testing.T) (r fixture.Repository, dir string) {
	t.Helper()
	r, dir = forked(t), t.TempDir()
	r.Run(`from=$PWD; cd ` + dir + `
		for name in one two three; do
			git clone -q --shared $from $name; from=$name; (cd $name; echo $name >$name; save)
		done`)
	return r, dir
}

func TestBorrowedObjectsAreFoundWhereGitFindsThem(t *testing.T) {
	const list = " >two/.git/objects/info/alternates"
	for name, script := range map[string]string{
		"as cloned":         "true",
		"packed":            "git -C one repack -qdl; git -C two repack -qdl",
		"relative":          "echo ../../../one/.git/objects" + list,
		"quoted, commented": `mv one óne; printf '# note\n\n"%s/\\303\\263ne/.git/objects"\n' $PWD` + list,
		"by another name":   "mv one/.git/objects store; echo $PWD/store" + list,
		"in a loop":         "echo $PWD/three/.git/objects >>one/.git/objects/info/alternates",
		"one is gone":       "printf '%s\\n' $PWD/gone $PWD/one/.git/objects" + list,
		"also held itself":  "git -C three repack -qa",
	} {
		t.Run(name, func(t *testing.T) {
			r, dir := chained(t)
			r.Run("cd " + dir + "; " + script)
			git := func(args string) string { return r.Run("git -C " + dir + "/three " + args + " 2>/dev/null") }
			root := git("rev-list --max-parents=0 HEAD")
			for _, name := range []string{"HEAD~3", "v1", root, root[:7]} {
				assert.Equal(t, git("rev-parse "+name+"^{commit}"), resolve(t, dir+"/three", name).ID(), name)
			}
			files, _ := export(t, resolve(t, dir+"/three", "HEAD"))
			assert.Len(t, files, 5)
			for path, content := range files {
				assert.Contains(t, []string{"1\n", "5\n", "one\n", "two\n", "three\n"}, content, path)
			}
		})
	}
}

// From 16 MiB on, go-git opens an object's file again by its name.
func TestALargeBorrowedFileIsRead(t *testing.T) {
	for _, pack := range []string{"true", "git gc -q"} {
		r, dir := fixture.NewRepository(t, t.TempDir()), t.TempDir()
		r.Run("head -c 17M /dev/zero >large; save; " + pack + "; git clone -q --shared --no-checkout . " + dir)
		files, _ := export(t, resolve(t, dir, "HEAD"))
		for _, content := range files {
			assert.Equal(t, 17<<20, len(content)) //nolint:testifylint // Len would print it all.
		}
		assert.Len(t, files, 1)
	}
}

func TestALostAlternateIsNamed(t *testing.T) {
	r, dir := chained(t)
	root := r.Run("git rev-parse v1^{commit}")
	r.Run("mv " + dir + "/one " + dir + "/moved")
	for _, name := range []string{"v1", root} {
		_, err := open(t, dir+"/three").Resolve(name)
		assert.ErrorContains(t, err, dir+"/one")
		assert.ErrorContains(t, err, "--dissociate")
	}
}

func TestLimitsOfAlternates(t *testing.T) {
	r := forked(t)
	borrow := func(count string) {
		r.Run("mkdir -p $(seq -f .git/lent/%g " + count + "); seq -f ../lent/%g " + count + " >.git/objects/info/alternates")
	}
	borrow("64")
	resolve(t, r.Dir, "HEAD")
	borrow("65")
	_, err := git.Open(r.Dir)
	require.ErrorContains(t, err, "limit of 64 repositories")

	r.Run("truncate -s 1025K .git/objects/info/alternates")
	_, err = open(t, r.Dir).Resolve("absent")
	assert.ErrorContains(t, err, "at most 1 MiB")
}
