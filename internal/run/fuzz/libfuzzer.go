package fuzz

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"lilygate/internal/model/corpus"
	"lilygate/internal/run/sandbox"
)

// libFuzzer is part of its target, so all of this is in the jail, where the target can write.
const (
	libDir        = "/var/tmp/libfuzzer"
	libCorpus     = libDir + "/corpus"
	libFaults     = libDir + "/faults"
	libLog        = libDir + "/log"
	libDictionary = libDir + "/dictionary"
)

var libFuzzerAgent = sandbox.NewAgent("libfuzzer", func(in *sandbox.Inside, link *sandbox.Link[order, Update]) error {
	o, err := link.Receive()
	if err != nil {
		return err
	}
	return in.Enter(func(jail *sandbox.Jail) error {
		l := &libFuzzer{jail: jail, command: o.Program.Command, known: map[string]bool{}}
		if err := l.prepare(o.Plan); err != nil {
			return err
		}
		return l.watch(replies(link), link.Send)
	})
})

// libFuzzer is one process at a time. It ends at each crash, and is started again.
type libFuzzer struct {
	jail    *sandbox.Jail
	command sandbox.Command
	pid     int
	execs   int64
	// known holds the path of each file that the host has, and size their bytes.
	known map[string]bool
	size  int
}

func (l *libFuzzer) prepare(plan Plan) error {
	for _, dir := range []string{libCorpus, libFaults} {
		if err := errors.Join(os.MkdirAll(dir, 0o755), os.Chown(dir, l.command.User.UID, l.command.User.GID)); err != nil {
			return err
		}
	}
	l.command.Args = append(slices.Clone(l.command.Args), libCorpus, "-artifact_prefix="+libFaults+"/", "-timeout=1", "-rss_limit_mb=0",
		"-close_fd_mask=3", "-verbosity=0", "-print_final_stats=1", "-reduce_inputs=0")
	if len(plan.Dictionary) > 0 {
		l.command.Args = append(l.command.Args, "-dict="+libDictionary)
	}
	return errors.Join(os.WriteFile(libDictionary, plan.Dictionary, 0o644), l.offer(plan.Seeds))
}

// inCorpus is the name that libFuzzer would give an input.
func inCorpus(input []byte) string {
	return fmt.Sprintf("%s/%x", libCorpus, sha1.Sum(input))
}

func (l *libFuzzer) offer(inputs [][]byte) error {
	for _, input := range inputs {
		if name := inCorpus(input); !l.known[name] {
			l.known[name] = true
			file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
			if errors.Is(err, os.ErrExist) {
				continue
			} else if err != nil {
				return err
			}
			_, err = file.Write(input)
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *libFuzzer) watch(replies <-chan Reply, send func(Update) error) error {
	for tick := time.Tick(pollEvery); ; <-tick {
		var reply Reply
		select {
		case reply = <-replies:
		default:
		}
		if reply.Stop {
			l.halt()
		}
		ended := l.hasEnded()
		inputs, err := l.collect()
		if err = errors.Join(err, l.offer(reply.Inputs)); err == nil && ended && !reply.Stop {
			err = l.start()
		}
		if reply.Stop && l.execs == 0 {
			err = errors.Join(err, fmt.Errorf("it ran nothing: %w", lastWords(libLog)))
		}
		if err := errors.Join(err, send(Update{Inputs: inputs, Stats: Stats{Execs: l.execs}, Last: reply.Stop && err == nil})); err != nil || reply.Stop {
			return err
		}
	}
}

func (l *libFuzzer) start() error {
	log, err := os.Create(libLog)
	if err != nil {
		return err
	}
	defer log.Close()
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	l.pid, err = l.jail.Start(l.command, [3]uintptr{null.Fd(), log.Fd(), log.Fd()}, false)
	return err
}

var executed = regexp.MustCompile(`stat::number_of_executed_units: (\d{1,12})`)

// hasEnded reports whether no process runs, and counts what the last one did.
func (l *libFuzzer) hasEnded() bool {
	for l.pid != 0 {
		pid, _ := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil)
		if pid == 0 {
			return false
		}
		if pid == l.pid || pid < 0 {
			sandbox.KillAll()
			l.pid = 0
			if match := executed.FindSubmatch(readBounded(libLog)); match != nil {
				count, _ := strconv.ParseInt(string(match[1]), 10, 64)
				l.execs += count
			}
		}
	}
	return true
}

// halt has libFuzzer print its figures and leave.
func (l *libFuzzer) halt() {
	for deadline := time.Now().Add(stopLimit); !l.hasEnded() && time.Now().Before(deadline); time.Sleep(pollEvery) {
		_ = unix.Kill(l.pid, unix.SIGUSR1) // It may just have ended.
	}
}

func (l *libFuzzer) collect() (inputs [][]byte, err error) {
	names, _ := filepath.Glob(libDir + "/*/*")
	for _, name := range names {
		if l.known[name] || l.size > maxHarvest {
			continue
		}
		// A file is named for its content, so one that is half written shows.
		input := readBounded(name)
		if !strings.HasSuffix(name, filepath.Base(inCorpus(input))) {
			continue
		}
		l.known[name], l.size, inputs = true, l.size+len(input), append(inputs, input)
		if filepath.Dir(name) == libFaults {
			// Were it in the corpus, each new start would end on it.
			l.known[inCorpus(input)] = true
			_ = os.Remove(inCorpus(input))
		}
	}
	if l.size > maxHarvest {
		return nil, fmt.Errorf("it kept more than %d MiB of inputs", maxHarvest>>20)
	}
	return inputs, nil
}

// readBounded reads a file that the target may have replaced with anything.
func readBounded(name string) []byte {
	file, err := os.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := io.ReadAll(io.LimitReader(file, corpus.MaxInputSize))
	return content
}
