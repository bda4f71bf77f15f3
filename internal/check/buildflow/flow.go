package buildflow

import (
	"fmt"
	"slices"
	"strings"

	"lilygate/internal/run/buildlog"
)

// maxVisits bounds the files of the build's own making that are followed back from one file.
const maxVisits = 20_000

// hop is a file on its way to being shipped or run: a step reads it, and writes the next.
type hop struct {
	file buildlog.FileID
	// step is zero where the next is the same file, later.
	step buildlog.StepID
	next *hop
}

// flow is what went into a file, nearest first, short of compilers.
type flow struct {
	hops []*hop
	// steps holds those that it passed, each with the hop that it wrote.
	steps []passage
}

type passage struct {
	step  buildlog.StepID
	wrote *hop
}

// flowInto follows a file back.
func (s *search) flowInto(end *hop, by way) flow {
	f := flow{hops: []*hop{end}}
	seenFiles, seenSteps := map[buildlog.FileID]bool{0: true, end.file: true}, map[buildlog.StepID]bool{0: true}
	visit := func(file buildlog.FileID, step buildlog.StepID, next *hop) {
		if !seenFiles[file] {
			seenFiles[file], f.hops = true, append(f.hops, &hop{file: file, step: step, next: next})
		}
	}
	for i, visits := 0, 0; i < len(f.hops) && s.spend(1); i++ {
		at := f.hops[i]
		file := &s.Files[at.file]
		if s.Compiler(at.file) != 0 || file.Base == 0 && len(file.Writers) == 0 {
			continue
		}
		visits++
		if visits > maxVisits {
			s.err = fmt.Errorf("%w: more than %d files went into %s", ErrTangled, maxVisits, s.Files[end.file].Name)
			break
		}
		s.credit(at.file)
		visit(file.Base, 0, at)
		for _, writer := range file.Writers {
			if seenSteps[writer] || onlyMeasures(&s.Steps[writer]) {
				continue
			}
			seenSteps[writer] = true
			inputs, passes := by(writer)
			if passes {
				f.steps = append(f.steps, passage{step: writer, wrote: at})
			}
			for _, input := range inputs {
				visit(input, writer, at)
			}
		}
	}
	return f
}

// where returns the hops whose files suit.
func (r record) where(f flow, suits func(*buildlog.File) bool) []*hop {
	return slices.DeleteFunc(slices.Clone(f.hops), func(h *hop) bool { return !suits(&r.Files[h.file]) })
}

func isOriginal(f *buildlog.File) bool { return f.Origin == buildlog.Original }

// hidden returns the files of the source that a flow takes unreadable content from. Failing
// those, it returns what a decoder was given: a file, or else the text of the build's own script.
func (s *search) hidden(f flow) []*hop {
	// A file of a few bytes is blamed only for want of a larger one.
	for _, least := range []int64{32, 0} {
		opaque := s.where(f, func(file *buildlog.File) bool { return isOpaque(file) && file.Size >= least })
		if len(opaque) > 0 {
			return opaque
		}
	}
	for _, p := range f.steps {
		if s.reveals(p.step) {
			return []*hop{s.behind(p)}
		}
	}
	return nil
}

// reveals reports whether a step decodes something of the package's. The system's own compressed files hide nothing.
func (r record) reveals(step buildlog.StepID) bool {
	ofSystem := func(input buildlog.FileID) bool {
		return r.Files[input].Origin == buildlog.System && strings.HasPrefix(r.Files[input].Name, "/usr/share/")
	}
	return decodes(&r.Steps[step]) && !slices.ContainsFunc(r.inputs(step), ofSystem)
}

// behind returns the nearest file that a step's output came from. If there is none, the hop has only the step.
func (s *search) behind(p passage) *hop {
	for _, input := range s.inputs(p.step) {
		f := s.flowInto(&hop{file: input, step: p.step, next: p.wrote}, s.narrowly)
		if found := s.where(f, isOriginal); len(found) > 0 {
			return found[0]
		}
	}
	return &hop{step: p.step, next: p.wrote}
}

// conjures reports whether a file makes a dangerous call that nothing which went into it names.
func (r record) conjures(f flow, counts func(*buildlog.File) bool) bool {
	inputs := r.where(flow{hops: f.hops[1:]}, counts)
	return slices.ContainsFunc(r.Files[f.hops[0].file].Dangerous, func(call string) bool {
		name, called := strings.CutSuffix(call, "(")
		return called && !slices.ContainsFunc(inputs, func(h *hop) bool { return r.Files[h.file].Mentions(name) }) &&
			!slices.ContainsFunc(f.steps, func(p passage) bool { return strings.Contains(strings.Join(r.Steps[p.step].Args, " "), name) })
	})
}

// isTableOf reports whether a generated source holds a carrier as data, as an embedded resource does.
func (r record) isTableOf(f flow, carrier buildlog.FileID) bool {
	source := &r.Files[f.hops[0].file]
	gained := source.Literals
	for _, h := range f.hops[1:] {
		// The carrier may have been put into a source that had literals before.
		input := &r.Files[h.file]
		if isOriginalSource(input) && input.Form == buildlog.Text && input.Size <= source.Size && input.Calls {
			gained -= input.Literals
		}
	}
	return !source.Calls && source.Form != buildlog.Script ||
		2*gained >= r.Files[carrier].Size || 2*source.LiteralBytes >= source.Size
}
