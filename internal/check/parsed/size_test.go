package parsed

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"golang.org/x/sys/unix"

	"lilygate/internal/digest"
	"lilygate/internal/fixture"
	"lilygate/internal/run/sandbox"
)

func TestAFileThatNestsWithoutEndIsUnreadAndTheNextIsRead(t *testing.T) {
	t.Parallel()
	w, base := fixture.Chroot(t)
	deep := []byte("x = " + strings.Repeat("-", 1_000_000) + "1\n")
	long := []byte("x = y" + strings.Repeat(".z()", 100_000) + "\n")
	large := make([]byte, MaxFile+1)
	o, err := Compare(t.Context(), w.Sandbox, base, Task{Language: "Python", New: []File{
		{Path: "deep.py", Data: deep},
		{Path: "long.py", Data: long},
		{Path: "large.py", Data: large},
		{Path: "next.py", Data: []byte("import os\ndef f(): os.system('id')\n")},
	}})
	fixture.MustBuild(t, err)
	assert.Contains(t, o.Unread, digest.Of(deep))
	assert.Contains(t, o.Unread, digest.Of(long))
	assert.Contains(t, o.Unread[digest.Of(large)], "limit of 16 MiB")
	require.Len(t, o.Held, 1)
	assert.Equal(t, "next.py", o.Held[0].Path)
}

const sample = `
def handle_@(self, request, options=None):
    """Looks an entry up, and runs its tool."""
    entry = self.entries.get(request.name, {"kind": "plain@", "size": 0})
    if entry["kind"] == "special@" and options is not None:
        return [item.strip() for item in open(os.path.join(self.root, entry["path"]))]
    for number, part in enumerate(request.parts):
        self.log.debug("part %d of %s", number, helper_@(part, len(entry)))
    return subprocess.run(["tool", request.name], check=True)

`

// BenchmarkHalfAMillionLines reads that much Python in each version, of which a tenth has changed, within 2 GB.
func BenchmarkHalfAMillionLines(b *testing.B) {
	w, base := fixture.Chroot(b)
	task := Task{Language: "Python"}
	for i := range 1000 {
		parts := []string{"import os, subprocess\n"}
		for n := range 50 {
			parts = append(parts, strings.ReplaceAll(sample, "@", fmt.Sprint(i, "_", n)))
		}
		text := strings.Join(parts, "")
		file := File{Package: "large", Path: fmt.Sprintf("/usr/lib/large/m%d.py", i), Data: []byte(text)}
		if task.Old = append(task.Old, file); i%10 == 0 {
			file.Data = []byte(strings.ReplaceAll(text, "entry", "record"))
		}
		task.New = append(task.New, file)
	}
	equipped, err := withParser(b.Context(), base, task.Language)
	fixture.MustBuild(b, err)
	for b.Loop() {
		used, err := measured.Call(b.Context(), w.Sandbox, sandbox.Spec{Root: equipped.Layers, Limits: limits}, task)
		require.NoError(b, err)
		fmt.Printf("It took %.0f s of CPU, and %.0f MB.\n", used.Seconds, used.Megabytes) // A benchmark that fails shows no metrics.
		assert.Less(b, used.Megabytes, 2000.0)
	}
}

type usage struct{ Seconds, Megabytes float64 }

var measured = sandbox.Jailed("measured", func(task Task) (used usage, _ error) {
	_, err := compare(task)
	for _, who := range []int{unix.RUSAGE_SELF, unix.RUSAGE_CHILDREN} {
		var r unix.Rusage
		err = errors.Join(err, unix.Getrusage(who, &r))
		used.Seconds += time.Duration(r.Utime.Nano() + r.Stime.Nano()).Seconds()
		used.Megabytes += float64(r.Maxrss) / 1000
	}
	return used, err
})
