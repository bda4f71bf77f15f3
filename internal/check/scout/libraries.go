package scout

import (
	"context"
	"encoding/binary"
	"slices"
	"time"
)

const (
	// maxSteps is STEPS in calls.h.
	maxSteps = 5
	// rounds is how deep objects may depend on one another.
	rounds = 4
	// waysKept is how many ways to make each type of object are built upon.
	waysKept = 3
)

// plan is an input of a generated harness.
type plan struct {
	// steps holds indexes of functions.
	steps        []int
	number, leak byte
	data         []byte
	// lines counts those that it, and the plans that it extends, were the first to run.
	lines int
}

func (p plan) encode() []byte {
	var input []byte
	for i := range maxSteps {
		step := 0
		if i < len(p.steps) {
			step = p.steps[i] + 1
		}
		input = binary.NativeEndian.AppendUint16(input, uint16(step))
	}
	return append(append(input, p.number, p.leak), p.data...)
}

// exploration learns which sequences of a library's functions work.
type exploration struct {
	*trial
	library  library
	makeable map[string]bool
	samples  [][]byte
	// ways holds the best plans that leave an object in each slot.
	ways map[string][]plan
	// worked says of each function that was tried whether it ever returned.
	worked map[int]bool
	tried  map[string]bool
	seeds  [][]byte
	lines  int
}

func (s *Scout) libraries(ctx context.Context) (found []Candidate, err error) {
	for _, l := range s.survey.Libraries {
		err := s.try(ctx, l.harness(nil), lookTime/time.Duration(max(2, len(s.survey.Libraries))), func(t *trial) {
			e := exploration{
				trial: t, library: l, makeable: l.makeable(), samples: s.survey.Samples,
				ways: map[string][]plan{}, worked: map[int]bool{}, tried: map[string]bool{},
			}
			if failed := e.explore(); len(e.seeds) > 1 {
				found = append(found, s.candidate(l.Name, l.harness(failed), spread(e.seeds, maxSeeds), e.lines, slices.Concat(e.seeds, e.aimed(failed))...))
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// explore returns the functions that crashed, hung or exited each time.
func (e *exploration) explore() (failed map[int]bool) {
	for range rounds {
		for i, f := range e.library.Functions {
			if f.Destructor {
				continue
			}
			for _, before := range e.preludes(f) {
				before.steps = append(slices.Clone(before.steps), i)
				if key := string(plan{steps: before.steps}.encode()); len(before.steps) <= maxSteps && !e.tried[key] && !e.over() {
					e.tried[key] = true
					e.extend(before, f)
				}
			}
		}
	}
	failed = map[int]bool{}
	for i, worked := range e.worked {
		failed[i] = !worked
	}
	return failed
}

// aimed returns inputs that call each changed function with objects that the library has made, in each way that is known to
// make them. They vary its numbers and its data, and call it twice, since a change is often in a case that a first call does not meet.
func (e *exploration) aimed(failed map[int]bool) [][]byte {
	const fromData = 255
	var all [][][]byte
	for i, f := range e.library.Functions {
		if !f.Changed || f.Destructor || failed[i] {
			continue
		}
		var inputs [][]byte
		for _, before := range e.preludes(f) {
			if len(before.steps) == maxSteps {
				continue
			}
			p := before
			p.steps = append(slices.Clone(before.steps), i)
			for _, p.number = range []byte{0, 1, 2, 3, 16, fromData} {
				inputs = append(inputs, p.encode())
			}
			p.number = before.number
			inputs = append(inputs, plan{steps: append(slices.Clone(p.steps), i), number: p.number, leak: p.leak, data: p.data}.encode())
			for _, p.data = range e.samples[:min(len(e.samples), 2*firstSamples)] {
				if e.feeds(p) {
					inputs = append(inputs, p.encode())
				}
			}
		}
		all = append(all, inputs)
	}
	inputs := interleave(all...)
	return inputs[:min(len(inputs), maxReserve)]
}

// feeds reports whether a plan's data matters.
func (e *exploration) feeds(p plan) bool {
	return slices.ContainsFunc(p.steps, func(step int) bool { return e.library.Functions[step].Feeds })
}

// preludes returns plans that make a function's objects.
func (e *exploration) preludes(f function) []plan {
	plans, needed := []plan{{}}, f.needs(e.makeable)
	if needed != "" {
		plans = slices.Clone(e.ways[needed])
	}
	for _, slot := range f.Objects {
		if len(e.ways[slot]) == 0 || slot == needed {
			continue
		}
		for i, other := 0, e.ways[slot][0]; i < len(plans); i++ {
			if len(plans[i].steps)+len(other.steps) < maxSteps {
				plans[i].steps = slices.Concat(other.steps, plans[i].steps)
			}
		}
	}
	return plans
}

// extend tries a plan that ends in f, and keeps it if that leaves an object.
func (e *exploration) extend(p plan, f function) {
	last := p.steps[len(p.steps)-1]
	first, ok := e.settle(&p)
	if e.worked[last] = e.worked[last] || ok; !ok {
		return
	}
	// More samples are worth trying for as long as they get somewhere.
	gained, most, best := first, 0, p.data
	for i, patience := 0, 0; i < len(e.samples) && i < patience+firstSamples && (first > 0 || f.Changed) && !e.over(); i++ {
		if !e.feeds(p) {
			break
		}
		p.data = e.samples[i]
		lines, _ := e.run(p)
		if gained += lines; lines > 0 {
			patience = 3*i + firstSamples
		}
		if lines > most {
			most, best = lines, p.data
		}
	}
	p.data, p.lines = best, p.lines+gained
	slot := f.Makes
	if slot == "" && f.Feeds {
		slot = f.needs(e.makeable)
	}
	if slot != "" && (gained > 0 || len(e.ways[slot]) == 0) {
		e.ways[slot] = append(e.ways[slot], p)
		slices.SortStableFunc(e.ways[slot], func(a, b plan) int { return b.lines - a.lines })
		e.ways[slot] = e.ways[slot][:min(len(e.ways[slot]), waysKept)]
	}
}

// settle finds settings with which a plan comes to its end.
func (e *exploration) settle(p *plan) (lines int, ok bool) {
	for _, setting := range [][2]byte{{p.number, p.leak}, {p.number, 1}, {1, 1}} {
		p.number, p.leak = setting[0], setting[1]
		some, ok := e.run(*p)
		if lines += some; ok {
			if some == 0 && lines > 0 {
				e.seeds = append(e.seeds, p.encode())
			}
			return lines, true
		}
	}
	return 0, false
}

func (e *exploration) run(p plan) (lines int, ok bool) {
	path := e.add(p.encode())
	if ok = path.Ending.Finished() && path.Ending.Status == 0; ok && len(path.Lines) > 0 {
		e.seeds, e.lines = append(e.seeds, p.encode()), e.lines+len(path.Lines)
	}
	return len(path.Lines), ok
}
