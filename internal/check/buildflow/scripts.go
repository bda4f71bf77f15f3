package buildflow

import (
	"path"
	"slices"

	"lilygate/internal/lang"
	"lilygate/internal/model/report"
	"lilygate/internal/run/buildlog"
)

// scripts looks at the code that a step runs.
func (s *search) scripts(id buildlog.StepID) {
	step := &s.Steps[id]
	for _, p := range s.Files[step.Image].Pieces {
		first := s.birth(&hop{file: step.Image, step: id}, p)
		if s.Compiler(first.file) == 0 && s.Files[first.file].Origin != buildlog.System {
			s.blame(report.RunsScript, s.unmask(first))
		}
	}
	if !step.Is(shells) && !step.Is(interpreters) {
		return
	}
	if step.Stdin != 0 && runsStdin(step) {
		s.piped(&hop{file: step.Stdin, step: id})
	}
	for _, file := range step.Reads {
		switch at, f := (&hop{file: file, step: id}), &s.Files[file]; {
		case f.Origin == buildlog.Pipe && step.Is(shells):
			s.substituted(at)
		case f.Origin != buildlog.System && f.Pieces == nil && (step.Is(shells) || path.Base(f.Name) == path.Base(operand(step))):
			s.blame(report.RunsScript, s.hidden(s.flowInto(at, s.narrowly)))
		case f.Origin == buildlog.Made && s.suspect[file] && isSource(f) && !s.isShippedC(f):
			// It may be a module. What is on the way to being shipped has had its turn.
			s.blame(report.RunsScript, s.carriersOf(at).hidden)
		}
	}
}

// isShippedC reports C that has been followed back from a shipped file, as the parts are that a script joins into one source.
func (s *search) isShippedC(f *buildlog.File) bool {
	return lang.Identify(f.Name, false, nil) == lang.C && slices.ContainsFunc(f.Writers, func(w buildlog.StepID) bool { return s.contributed[w] })
}

// piped looks at a script on standard input.
func (s *search) piped(at *hop) {
	f := s.flowInto(at, s.narrowly)
	carriers := slices.Concat(s.hidden(f), s.where(f, isTestData))
	if i := slices.IndexFunc(f.steps, func(p passage) bool { return scrambles(&s.Steps[p.step]) }); i >= 0 && len(carriers) == 0 {
		carriers = []*hop{s.behind(f.steps[i])}
	}
	s.blame(report.RunsScript, carriers)
}

// substituted looks at what a shell takes from a command. It cannot be seen
// whether eval follows, so only decoded or raw bytes count.
func (s *search) substituted(at *hop) {
	isRaw := func(w buildlog.StepID) bool { return decodes(&s.Steps[w]) || cutsBytes(&s.Steps[w]) }
	if slices.ContainsFunc(s.Files[at.file].Writers, isRaw) {
		s.blame(report.RunsScript, s.hidden(s.flowInto(at, s.narrowly)))
	}
}
