package buildflow

import (
	"net/netip"
	"path"
	"slices"

	"lilygate/internal/model/report"
)

// scripts looks at the code that a step runs.
func (s *search) scripts(id StepID) {
	step := &s.Steps[id]
	for _, p := range s.Files[step.Image].Pieces {
		if first := s.birth(&hop{file: step.Image, step: id}, p); s.compiler(first.file) == 0 && s.Files[first.file].Origin != System {
			s.blame(report.RunsScript, s.unmask(first))
		}
	}
	if !step.is(shells) && !step.is(interpreters) {
		return
	}
	if step.Stdin != 0 && step.runsStdin() {
		s.piped(&hop{file: step.Stdin, step: id})
	}
	for _, file := range step.Reads {
		switch at, f := (&hop{file: file, step: id}), &s.Files[file]; {
		case f.Origin == Pipe && step.is(shells):
			s.substituted(at)
		case f.Origin != System && f.Pieces == nil && (step.is(shells) || path.Base(f.Name) == path.Base(step.operand())):
			s.blame(report.RunsScript, s.hidden(s.flowInto(at, false)))
		}
	}
}

// piped looks at a script on standard input.
func (s *search) piped(at *hop) {
	f := s.flowInto(at, false)
	carriers := slices.Concat(s.hidden(f), s.where(f, (*File).isTestData))
	if i := slices.IndexFunc(f.steps, func(p passage) bool { return s.Steps[p.step].scrambles() }); i >= 0 && len(carriers) == 0 {
		carriers = []*hop{s.behind(f.steps[i])}
	}
	s.blame(report.RunsScript, carriers)
}

// substituted looks at what a shell takes from a command. It cannot be seen
// whether eval follows, so only decoded or raw bytes count.
func (s *search) substituted(at *hop) {
	if slices.ContainsFunc(s.Files[at.file].Writers, func(w StepID) bool { return s.Steps[w].decodes() || s.Steps[w].cutsBytes() }) {
		s.blame(report.RunsScript, s.hidden(s.flowInto(at, false)))
	}
}

// network passes over hostname(1), which asks the name server about the machine itself.
func (s *search) network(id StepID) {
	const domain = 53
	for _, peer := range s.Steps[id].Peers {
		place, err := netip.ParseAddrPort(peer)
		if local := place.Addr().Unmap(); err != nil || s.Steps[id].Program == "hostname" {
			continue
		} else if place.Port() == domain {
			peer = "a name server"
		} else if local.IsLoopback() || local.IsUnspecified() {
			continue
		}
		d := s.deed(report.ReachesOut, &hop{step: id})
		d.Peer = peer
		s.deeds = append(s.deeds, d)
	}
}
