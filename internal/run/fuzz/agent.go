package fuzz

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"lilygate/internal/run/sandbox"
)

const (
	seedDir        = sandbox.WorkDir + "/seeds"
	outputDir      = sandbox.WorkDir + "/out"
	dictionaryPath = sandbox.WorkDir + "/dictionary"
	// standInDir poses as a main instance while the others start, since each
	// would wait three seconds to warn that there is none.
	standInDir = outputDir + "/main"

	pollEvery = 100 * time.Millisecond
	// stopLimit is how long an instance has to write its figures and leave.
	stopLimit = 20 * time.Second
)

var fuzzAgent = sandbox.NewAgent("fuzz", func(in *sandbox.Inside, link *sandbox.Link[order, Update]) error {
	o, err := link.Receive()
	if err != nil {
		return err
	}
	// AFL++ gives up if no seed is of use, so add one that hardly any target minds.
	o.Plan.Seeds = append(o.Plan.Seeds, []byte("\n"))
	tools, err := newAFL(in, o.Program, o.Plan.Usual)
	if err != nil {
		return err
	}
	f := &fleet{running: map[int]string{}, ended: make(chan int), harvest: newHarvest(outputDir, o.Plan.Seeds)}
	f.sentinel = &sentinel{feed: o.Program.Feed, counts: map[string]int{}}
	if err := in.Overhear(f.sentinel.meet); err != nil {
		return err
	}
	if f.gauges, err = listenForGauges(); err != nil {
		return err
	}
	if err := f.launch(tools, o.Plan); err != nil {
		return err
	}
	go f.reap() // It ends with the sandbox.
	failure := f.watch(o.Plan.Duration, replies(link), link.Send)
	stats, err := f.halt()
	// What a dying fuzzer kept is worth judging: its death may be a payload's doing.
	inputs, harvestErr := f.collect(0, &stats)
	failure = cmp.Or(failure, err, harvestErr)
	if err := link.Send(Update{Inputs: inputs, Stats: stats, Last: failure == nil}); err != nil {
		return err
	}
	return failure
})

// fleet is the instances of afl-fuzz, one for each core.
type fleet struct {
	names []string
	// running maps the process id of each live instance to its name.
	running  map[int]string
	ended    chan int
	harvest  *harvest
	sentinel *sentinel
	gauges   *gauges
	// began is when the first instance was done with its seeds.
	began time.Time
	// start starts an instance, and restarted says that one has had a second try.
	start     func(name string) (pid int, _ error)
	restarted bool
}

func (f *fleet) launch(tools afl, plan Plan) error {
	if err := writeInputs(seedDir, plan.Seeds); err != nil {
		return err
	}
	common := []string{"-i", seedDir, "-o", outputDir, "-c", "0", "-l", "2A"}
	if len(plan.Dictionary) > 0 {
		if err := os.WriteFile(dictionaryPath, plan.Dictionary, 0o600); err != nil {
			return err
		}
		common = append(common, "-x", dictionaryPath)
	}
	if err := errors.Join(os.MkdirAll(standInDir, 0o700), os.WriteFile(standInDir+"/is_main_node", nil, 0o600)); err != nil {
		return err
	}
	// All are secondaries, which take turns at syncing. A main instance goes
	// through its queue in order, and in a short run never gets to the new end.
	f.start = func(name string) (int, error) {
		return tools.start(logOf(name), "afl-fuzz", append([]string{"-S", name}, common...)...)
	}
	for i := range plan.Cores {
		name := fmt.Sprintf("afl%d", i)
		pid, err := f.start(name)
		if err != nil {
			return err
		}
		f.names, f.running[pid] = append(f.names, name), name
	}
	return nil
}

func logOf(name string) string {
	return filepath.Join(sandbox.WorkDir, name+".log")
}

// reap collects every process that ends, the target's orphans among them.
func (f *fleet) reap() {
	for {
		pid, _, err := sandbox.Wait()
		if err != nil {
			return
		}
		f.ended <- pid
	}
}

// watch sends updates until it is time to stop, or something goes wrong.
func (f *fleet) watch(duration time.Duration, replies <-chan Reply, send func(Update) error) error {
	launched, tick := time.Now(), time.Tick(pollEvery)
	for {
		select {
		case reply := <-replies:
			if err := f.harvest.offer(reply.Inputs); err != nil || reply.Stop {
				return err
			}
			continue
		case pid := <-f.ended:
			if err := f.seeEnd(pid); err != nil {
				return err
			}
			continue
		case <-tick:
		}
		if f.began.IsZero() && f.totals().Execs > 0 {
			f.began = time.Now()
			if err := os.RemoveAll(standInDir); err != nil {
				return err
			}
		}
		if f.began.IsZero() && time.Since(launched) > startLimit {
			return fmt.Errorf("AFL++ did not get through its seeds in %s", startLimit)
		}
		if f.elapsed() >= duration {
			return nil
		}
		stats := f.gauges.read()
		stats.Elapsed = f.elapsed()
		inputs, err := f.collect(pollEvery/2, &stats)
		if err != nil {
			return err
		}
		if err := send(Update{Inputs: inputs, Stats: stats}); err != nil {
			return err
		}
	}
}

// seeEnd returns an error if a process was an instance, and that is not started again.
func (f *fleet) seeEnd(pid int) error {
	name, ours := f.running[pid]
	if !ours {
		return nil
	}
	delete(f.running, pid)
	if err := f.restart(name, lastWords(logOf(name))); err != nil {
		return err
	}
	go f.reap() // The last one has ended if no child was left.
	return nil
}

// restart gives one instance a second try if its target never answered, as happens now and then on a busy machine.
// A target that means to stop the fuzzer does so again.
func (f *fleet) restart(name string, cause error) error {
	if f.restarted || !strings.Contains(cause.Error(), "handshake failed") {
		return fmt.Errorf("AFL++ gave up: %w", cause)
	}
	pid, err := f.start(name)
	if f.restarted = true; err == nil {
		f.running[pid] = name
	}
	return err
}

// collect returns the inputs that the sentinel and AFL++ have kept since the last time.
func (f *fleet) collect(settle time.Duration, stats *Stats) ([][]byte, error) {
	var unusual [][]byte
	unusual, stats.Checked = f.sentinel.take()
	unusual = slices.DeleteFunc(unusual, func(input []byte) bool { return !f.harvest.isNew(input) })
	inputs, err := f.harvest.collect(settle)
	return append(unusual, inputs...), err
}

func (f *fleet) elapsed() time.Duration {
	if f.began.IsZero() {
		return 0
	}
	return time.Since(f.began)
}

// halt ends the instances, and returns their final figures.
func (f *fleet) halt() (Stats, error) {
	elapsed := f.elapsed()
	for pid := range f.running {
		_ = unix.Kill(pid, unix.SIGINT) // One that has just ended is in f.ended.
	}
	defer sandbox.KillAll()
	for deadline := time.After(stopLimit); len(f.running) > 0; {
		select {
		case pid := <-f.ended:
			delete(f.running, pid)
		case <-deadline:
			return f.totals(), errors.New("AFL++ was stuck, and did not stop when asked to")
		}
	}
	stats := f.totals()
	stats.Elapsed = elapsed
	return stats, nil
}

// totals reads the figures that each instance writes when it has tried its
// seeds, once a minute, and at its end.
func (f *fleet) totals() Stats {
	var total Stats
	for _, name := range f.names {
		text, _ := os.ReadFile(filepath.Join(outputDir, name, "fuzzer_stats"))
		total.add(parseStats(string(text)))
	}
	return total
}
