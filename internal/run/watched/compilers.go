package watched

import (
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"lilygate/internal/run/buildlog"
	"lilygate/internal/run/replay"
	"lilygate/internal/run/tracee"
)

// Compilers asks for a record from which a build's compilations can be replayed.
type Compilers struct {
	// Record is the folder for it. With none, none is made.
	Record string
	// Added is what a shim puts after the arguments of each compiler that the build starts.
	Added []string
}

// compilations follows each compiler's driver, with what it starts.
type compilations struct {
	Compilers
	recorder *replay.Recorder
	byStep   map[buildlog.StepID]*replay.Compilation
	// byDriver has them by the process that ends last.
	byDriver map[int]*replay.Compilation
}

func newCompilations(c Compilers, open func(string) *buildlog.Handle) compilations {
	if c.Record == "" {
		return compilations{}
	}
	return compilations{
		Compilers: c, recorder: replay.NewRecorder(c.Record, open),
		byStep: map[buildlog.StepID]*replay.Compilation{}, byDriver: map[int]*replay.Compilation{},
	}
}

func (c compilations) exec(p tracee.Proc, parent, step buildlog.StepID, args []string) {
	if within := c.byStep[parent]; within != nil {
		c.byStep[step] = within
		return
	}
	own := len(args) - len(c.Added)
	if c.recorder == nil || own < 1 || !slices.Equal(args[own:], c.Added) {
		return
	}
	// gcc's shim has the place that gcc had. clang's is the link by which it was asked for.
	program, _ := os.Readlink(p.Path("exe"))
	shim, isGCC := strings.CutSuffix(program, ".genuine")
	if !isGCC {
		shim = path.Join("/usr/bin", path.Base(args[0]))
	}
	if strings.HasPrefix(program, "/usr/") && (isGCC || strings.HasPrefix(path.Base(program), "clang")) {
		started := c.recorder.Start(append([]string{shim}, args[1:own]...), p.Words("environ"), p.FileAt(unix.AT_FDCWD))
		c.byStep[step], c.byDriver[int(p)] = started, started
	}
}

// opened is told of a call that has opened a file.
func (c compilations) opened(t tracee.Thread, step buildlog.StepID, name, mode uint64, h buildlog.Handle) {
	switch within := c.byStep[step]; {
	case within == nil:
	case mode == unix.O_RDONLY:
		within.Read(t.Path(name), h)
	default:
		within.Write(t.Path(name))
	}
}

func (c compilations) end(pid int) {
	if ended := c.byDriver[pid]; ended != nil {
		delete(c.byDriver, pid)
		ended.End()
	}
}

func (c compilations) finish() {
	if c.recorder != nil {
		c.recorder.Finish()
	}
}
