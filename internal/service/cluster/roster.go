package cluster

import (
	"cmp"
	"maps"
	"slices"

	"lilygate/internal/show/overview"
	"lilygate/internal/state/journal"
)

type process struct {
	worker handle
	id     string
}

// presence is a worker that has called of late.
type presence struct {
	overview.Worker
	// silence counts the rounds since then.
	silence int
}

// note enters a worker's state, and reports whether there is room for it.
func (p *Pool) note(who process, now overview.Worker) bool {
	p.mu.Lock()
	was := p.workers[who]
	room := was != nil || len(p.workers) < maxWorkers && p.namesakes(who.worker) < maxNamesakes
	if room {
		p.workers[who] = &presence{Worker: now}
	}
	p.mu.Unlock()
	if !room || was != nil && was.State == now.State && was.Slots == now.Slots {
		return room
	}
	switch log := p.logOf(now.Name); {
	case now.Fault != "":
		journal.PoolFault.In(log).Msgf("the worker %s is refused: %s", now.Name, now.Fault)
	case was == nil:
		journal.Pooled.In(log).Msgf("the worker %s has joined, with lilygate %s on %s; campaigns at once: %d", now.Name, now.Version, now.Architecture, now.Slots)
	default:
		journal.Pooled.In(log).Msgf("the worker %s is %s", now.Name, now.State)
	}
	p.changed()
	return true
}

func (p *Pool) namesakes(worker handle) (count int) {
	for who := range p.workers {
		if who.worker == worker {
			count++
		}
	}
	return count
}

func (p *Pool) dismiss(who process, name string) {
	p.mu.Lock()
	delete(p.workers, who)
	p.mu.Unlock()
	journal.Pooled.In(p.logOf(name)).Msgf("the worker %s has left", name)
	p.changed()
}

func (p *Pool) ageWorkers() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for who, w := range p.workers {
		if w.silence++; w.silence > beatsPerLease {
			if delete(p.workers, who); w.State != overview.Refused {
				journal.PoolFault.In(p.logOf(w.Name)).Msgf("the worker %s has been silent for %s", w.Name, p.Lease)
			}
		}
	}
}

// Capacity is how many jobs should be out. Any more would only wait on the broker, where a
// newer upload cannot displace them. With no worker, one waits there for the first to come.
func (p *Pool) Capacity() (campaigns, screens int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.workers {
		if w.State == overview.Ready {
			campaigns, screens = campaigns+w.Slots, screens+w.Screens
		} else {
			campaigns += w.Busy
		}
	}
	return max(1, campaigns), max(1, screens)
}

// Status describes the broker and the workers.
func (p *Pool) Status() overview.Pool {
	p.mu.Lock()
	defer p.mu.Unlock()
	status := overview.Pool{Workers: []overview.Worker{}}
	if p.fault != nil {
		status.Fault = words(p.fault.Error())
	}
	for _, who := range slices.SortedFunc(maps.Keys(p.workers), func(a, b process) int { return cmp.Or(cmp.Compare(a.worker, b.worker), cmp.Compare(a.id, b.id)) }) {
		status.Workers = append(status.Workers, p.workers[who].Worker)
	}
	return status
}
