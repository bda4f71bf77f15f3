package watched

import (
	"bytes"
	"embed"
	"encoding/binary"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/run/scriptlog"
	"lilygate/internal/run/tracee"
)

// A shell keeps the number of the line that it is running in a variable, for its error messages. The tracer reads
// that from outside, so the script is neither changed nor started in any other way. The shells are stripped, so the
// variable is found by having each run a script whose lines are known.

//go:embed probe
var probeScript embed.FS

var probeFiles = chroot.LoadScripts(probeScript)

const (
	// maxData is several times the static data of bash.
	maxData = 1 << 20
	// maxSourced is how many of the files that a shell opens are kept, and maxLine how much of a line.
	maxSourced = 32
	maxLine    = 400
)

// shells says for each program how far into its data the variable is.
type shells map[programID]uint64

type programID struct {
	inode    uint64
	modified unix.Timespec
}

func programOf(t tracee.Thread) programID {
	var stat unix.Stat_t
	_ = unix.Stat(t.Proc().Path("exe"), &stat) // A process that is gone is no shell.
	return programID{inode: stat.Ino, modified: stat.Mtim}
}

// dataOf returns where a program's static data begins.
func dataOf(t tracee.Thread) uint64 {
	const startData = 45 - 3 // The fields count from 1, and the name is the second.
	stat := t.Proc().Read("stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= startData {
		return 0
	}
	address, _ := strconv.ParseUint(string(fields[startData]), 10, 64)
	return address
}

// probeShells leaves out a shell that cannot be probed. Its scripts are then named without a line.
func probeShells(in *sandbox.Inside, stdio [3]uintptr) shells {
	known := shells{}
	for _, program := range []string{"/bin/sh", "/bin/bash"} {
		var p shellProbe
		command := sandbox.Command{Args: []string{program, path.Join(sandbox.FilesDir, "probe.sh")}}
		if _, err := runWatched(in, command, stdio, []string{"open", "openat"}, &p); err == nil && len(p.offsets) > 0 {
			known[p.program] = p.offsets[0]
		}
	}
	return known
}

// shellProbe holds the places that have had the right number at every line so far.
type shellProbe struct {
	program programID
	offsets []uint64
}

func (*shellProbe) exec(int, bool) bool { return true }
func (*shellProbe) end(int)             {}
func (*shellProbe) Err() error          { return nil }

func (p *shellProbe) call(t tracee.Thread, _ bool, info tracee.Call) func(int64) {
	name := t.Text(info.Args[1])
	if info.Name() == "open" {
		name = t.Text(info.Args[0])
	}
	line, err := strconv.Atoi(strings.TrimPrefix(name, "/probe/"))
	if err != nil {
		return nil
	}
	start := dataOf(t)
	data := t.Read(start, maxData)
	if p.program == (programID{}) {
		p.program = programOf(t)
		for offset := -start % 4; offset+4 <= uint64(len(data)); offset += 4 {
			p.offsets = append(p.offsets, offset)
		}
	}
	p.offsets = slices.DeleteFunc(p.offsets, func(offset uint64) bool {
		return offset+4 > uint64(len(data)) || int(binary.NativeEndian.Uint32(data[offset:])) != line
	})
	return nil
}

// shell is one that runs a maintainer script.
type shell struct {
	counter uint64
	lines   []string
	sourced []sourced
}

// sourced is a file whose lines the shell may be counting instead.
type sourced struct {
	name  string
	lines []string
	// at is the script's line that opened it.
	at int
}

// running returns nil unless a thread is a known shell.
func (s shells) running(t tracee.Thread, script string) *shell {
	offset, known := s[programOf(t)]
	if !known {
		return nil
	}
	return &shell{counter: dataOf(t) + offset, lines: linesOf(script)}
}

func linesOf(file string) []string {
	content, _ := scriptlog.Content(file)
	return strings.Split(string(content[:min(len(content), maxData)]), "\n")
}

func (s *shell) opened(file string, at int) {
	isKnown := slices.ContainsFunc(s.sourced, func(other sourced) bool { return other.name == file })
	if at > 0 && !isKnown && len(s.sourced) < maxSourced {
		s.sourced = append(s.sourced, sourced{name: file, lines: linesOf(file), at: at})
	}
}

// follow brings a shell's origin up to date, as it is about to run or open something.
func (p *process) follow(t tracee.Thread, subject string) {
	if p.shell == nil {
		return
	}
	if data := t.Read(p.shell.counter, 4); len(data) == 4 {
		p.Line = p.shell.line(int(binary.NativeEndian.Uint32(data)), p.Line, subject)
		p.Text = commandAt(p.shell.lines, p.Line)
		p.Text = strings.Clone(p.Text[:min(len(p.Text), maxLine)])
	}
}

var (
	// recounts matches a command in which the shell counts from 1 again.
	recounts = regexp.MustCompile("\\beval\\b|`")
	noCode   = regexp.MustCompile(`^\s*(#|$)`)
)

// line returns the script's line for the shell's count, which may be of a sourced file or of a string. The subject tells which.
func (s *shell) line(count, last int, subject string) int {
	mentions := func(lines []string) bool {
		command := commandAt(lines, count)
		return subject != "" && !noCode.MatchString(command) && strings.Contains(command, path.Base(subject))
	}
	if mentions(s.lines) {
		return count
	}
	for _, file := range s.sourced {
		if mentions(file.lines) {
			return file.at
		}
	}
	if noCode.MatchString(commandAt(s.lines, count)) || count < last && recounts.MatchString(commandAt(s.lines, last)) {
		return last
	}
	return count
}

// commandAt is empty if there is no such line.
func commandAt(lines []string, number int) string {
	if number < 1 || number > len(lines) {
		return ""
	}
	return lines[number-1]
}
