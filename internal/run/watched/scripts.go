package watched

import (
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"lilygate/internal/digest"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/run/scriptlog"
	"lilygate/internal/run/tracee"
)

const (
	// grace is how long a process may outlive its script. The command must wait for longer than that.
	grace = 3 * time.Second
	// maxSteps is for how many stops a shell's child is followed on its way to execve.
	maxSteps = 100
	// foreign is the Run of another source's script.
	foreign = -1
)

// scriptWatch knows of each thread which script it works for, and which line of that started it.
type scriptWatch struct {
	*scriptlog.Recorder
	Installation
	shells shells
	// running holds the Run of each script that dpkg waits for, by process, and ended says when each of ours was over.
	running map[int]int
	ended   map[int]time.Time
	alive   map[int]*process

	timer   *time.Timer
	stalled atomic.Bool
	// overdue holds the runs of which a config script was killed.
	overdue map[int]bool
}

// process is a thread of a maintainer script, or of what that has started. Any other has none.
type process struct {
	scriptlog.Origin
	// shell is set while the process is the shell that runs the script, or a fork of that.
	shell *shell
	steps int
	// asking says that it has turned to the resolver.
	asking bool
	// deadline is set in a config script and what that starts, and limit kills the process then.
	deadline time.Time
	limit    *time.Timer
}

func (p *process) endAt(pid int, deadline time.Time) {
	p.deadline, p.limit = deadline, time.AfterFunc(time.Until(deadline), func() { _ = unix.Kill(pid, unix.SIGKILL) }) // It may be ending.
}

func newScriptWatch(recorder *scriptlog.Recorder, known shells, i Installation) *scriptWatch {
	w := &scriptWatch{
		Recorder: recorder, Installation: i, shells: known,
		running: map[int]int{}, ended: map[int]time.Time{}, alive: map[int]*process{}, overdue: map[int]bool{},
	}
	w.timer = time.AfterFunc(i.Patience, func() {
		w.stalled.Store(true)
		sandbox.KillAll()
	})
	return w
}

// exec believes the environment only of a process that no script has started. After that, nothing sheds a script's origin.
func (w *scriptWatch) exec(pid int, p *process) *process {
	if p != nil && p.Run == foreign {
		return p
	}
	t := tracee.Thread{PID: pid}
	program := executed(t)
	if p == nil {
		if p = w.begin(t, program); p == nil || p.Run == foreign {
			return p
		}
	}
	p.Program, p.shell, p.steps = resolve(t, unix.AT_FDCWD, program, true), nil, 0
	// The script may start anew: through env, or through debconf, which runs the config script first.
	args := t.Proc().Words("cmdline")
	for _, arg := range append([]string{program}, args[:min(len(args), 3)]...) {
		if name := scriptName(arg, w.Runs[p.Run].Package); name != "" {
			p.Script, p.Line, p.Text = name, 0, ""
			p.shell = w.shells.running(t, arg)
			break
		}
	}
	if p.Script == "config" && p.limit == nil {
		p.endAt(pid, time.Now().Add(w.ConfigPatience))
	}
	return p
}

// scriptName returns which of a package's scripts a file is named as, or "".
func scriptName(file, pkg string) string {
	for _, name := range []string{"preinst", "postinst", "prerm", "postrm", "config"} {
		owner, isNamed := strings.CutSuffix(path.Base(file), "."+name)
		owner, _, _ = strings.Cut(owner, ":")
		if isNamed && owner == pkg || file == "/var/lib/dpkg/tmp.ci/"+name {
			return name
		}
	}
	return ""
}

// begin returns nil unless a process has become a maintainer script.
func (w *scriptWatch) begin(t tracee.Thread, program string) *process {
	pkg := ""
	for _, variable := range t.Proc().Words("environ") {
		if name, set := strings.CutPrefix(variable, "DPKG_MAINTSCRIPT_PACKAGE="); set {
			pkg = name
		}
	}
	name := scriptName(program, pkg)
	if name == "" {
		return nil
	}
	w.timer.Reset(w.Patience)
	w.noteLingering()
	p := &process{Origin: scriptlog.Origin{Run: foreign, Script: name}}
	if slices.Contains(w.Packages, pkg) {
		args := t.Proc().Words("cmdline")
		content, _ := scriptlog.Content(program)
		p.Run, w.alive[t.PID] = len(w.Runs), p
		w.Runs = append(w.Runs, scriptlog.Run{
			Package: pkg, Script: name, Args: args[slices.Index(args, program)+1:], Digest: digest.Of(content),
			Failure: "kills dpkg",
		})
	}
	w.running[t.PID] = p.Run
	return p
}

// executed returns the name that was given to execve. Unlike the arguments, the caller cannot choose it freely.
func executed(t tracee.Thread) string {
	const execFn = 31 // AT_EXECFN
	for entry := range slices.Chunk(t.Proc().Read("auxv"), 16) {
		if len(entry) == 16 && binary.NativeEndian.Uint64(entry) == execFn {
			return t.Path(binary.NativeEndian.Uint64(entry[8:]))
		}
	}
	name, _ := os.Readlink(t.Proc().Path("exe"))
	return name
}

// awaited takes down how a script has ended, and tells dpkg that it went well.
func (w *scriptWatch) awaited(t tracee.Thread, child int, statusAt uint64) {
	run, isScript := w.running[child]
	status := t.Read(statusAt, 4)
	if !isScript || len(status) < 4 {
		return
	}
	delete(w.running, child)
	t.Write(statusAt, make([]byte, 4))
	w.timer.Reset(w.Patience)
	if run != foreign {
		w.Runs[run].Failure, w.ended[run] = failure(unix.WaitStatus(binary.NativeEndian.Uint32(status))), time.Now()
		if w.overdue[run] {
			w.Runs[run].Failure, w.Runs[run].Stalled = fmt.Sprintf("asks debconf's questions for more than %s", w.ConfigPatience), true
		}
		w.Settle()
	}
}

func (w *scriptWatch) fork(child int, parent *process) *process {
	if parent == nil || parent.Run == foreign {
		return parent
	}
	parent.follow(tracee.Thread{PID: child}, "")
	p := *parent
	if p.shell != nil {
		// In a pipeline it is the child that comes to the command's line.
		p.steps = maxSteps
	}
	if p.limit != nil {
		p.endAt(child, p.deadline)
	}
	w.alive[child] = &p
	return &p
}

func (w *scriptWatch) end(pid int) {
	if p := w.alive[pid]; p != nil && p.limit != nil && !p.limit.Stop() {
		w.overdue[p.Run] = true
	}
	delete(w.alive, pid)
}

func (w *scriptWatch) awaitsExec(p *process) bool {
	if p == nil || p.steps == 0 {
		return false
	}
	p.steps--
	return true
}

func (w *scriptWatch) noteLingering() {
	for _, pid := range slices.Sorted(maps.Keys(w.alive)) {
		p := w.alive[pid]
		if since, ended := w.ended[p.Run]; ended && time.Since(since) > grace {
			// Only a process that lives has this link.
			if program, err := os.Readlink(tracee.Proc(pid).Path("exe")); err == nil {
				w.Add(scriptlog.Act{Origin: p.Origin, Verb: scriptlog.Linger, Subject: program})
			}
		}
	}
}

// finish returns the record of a command that has ended, or has passed a limit.
func (w *scriptWatch) finish(status unix.WaitStatus) scriptlog.Record {
	w.timer.Stop()
	w.noteLingering()
	for pid := range w.alive {
		w.end(pid)
	}
	cut := ""
	if err := w.Err(); err != nil {
		cut = err.Error()
	} else if w.stalled.Load() {
		cut = fmt.Sprintf("runs for more than %s", w.Patience)
	}
	if w.Broken = failure(status); cut != "" {
		w.Broken, w.Stalled = cut, true
	}
	for _, run := range w.running {
		if run != foreign && cut != "" {
			w.Runs[run].Failure, w.Runs[run].Stalled, w.Broken = cut, true, ""
		}
	}
	return w.Take()
}
