package buildflow

import (
	"slices"

	"lilygate/internal/run/buildlog"
)

// carriers are the files that went into a script or into byte code, and that a reviewer does not read as code.
type carriers struct {
	hidden, minified, tests []*hop
}

// carriersOf leaves out those of a step that has had its turn.
func (s *search) carriersOf(end *hop) (c carriers) {
	if !s.suspect[end.file] {
		return c
	}
	f := s.flowInto(end, once(s.judged, s.suspiciously))
	c.minified, c.tests = s.where(f, isMinified), s.where(f, isTestData)
	all := s.where(f, isOpaque)
	for _, p := range f.steps {
		if !s.unscrambles(p.step) {
			continue
		}
		if from := s.behind(p); !isOpaque(&s.Files[from.file]) {
			all = append(all, from)
		}
	}
	for _, carrier := range all {
		if !s.holdsAsData(end.file, carrier) {
			c.hidden = append(c.hidden, carrier)
		}
	}
	// The same steps may have put it into another file as code.
	if len(c.hidden) < len(all) {
		for _, p := range f.steps {
			delete(s.judged, p.step)
		}
	}
	return c
}

// holdsAsData reports whether a script is only a table, or has room for a carrier in base64, as a bundle has for an icon.
func (r record) holdsAsData(script buildlog.FileID, carrier *hop) bool {
	f, reader := &r.Files[script], &r.Steps[carrier.step]
	if !f.Calls && f.Form == buildlog.Text && f.Dangerous == nil && 2*f.LiteralBytes >= f.Size {
		return true
	}
	isRaw := carrier.file == 0 || decodes(reader) || reader.Is(filters)
	return !isRaw && f.EncodedBytes >= r.Files[carrier.file].Size
}

// unscrambles reports whether a step decodes something, or takes one of the source's files out of rot13.
func (r record) unscrambles(id buildlog.StepID) bool {
	const shortest = 32
	step := &r.Steps[id]
	isLongOriginal := func(input buildlog.FileID) bool {
		return isOriginal(&r.Files[input]) && r.Files[input].Size >= shortest
	}
	return r.reveals(id) || scrambles(step) && slices.ContainsFunc(r.inputs(id), isLongOriginal)
}

// suspiciously follows only what leads to a carrier.
func (s *search) suspiciously(step buildlog.StepID) ([]buildlog.FileID, bool) {
	inputs, passes := s.conveys(step)
	return slices.DeleteFunc(inputs, func(input buildlog.FileID) bool { return !s.suspect[input] }), passes
}

// conveys is the way to scripts and byte code. Their build tools do all in one process, so it passes
// those that are broad, and leaves out what such a tool has another reason to read.
func (r record) conveys(id buildlog.StepID) ([]buildlog.FileID, bool) {
	// few is more files than a step touches that has one job.
	const few = 8
	step := &r.Steps[id]
	if r.broad[id] && !step.Is(interpreters) && !step.Is(byteCompilers) {
		return nil, false
	}
	return slices.DeleteFunc(r.inputs(id), func(input buildlog.FileID) bool {
		switch f := &r.Files[input]; {
		case r.onlyCopies(id, input), f.Origin == buildlog.Pipe && r.broad[id]:
			return true
		case f.Form == buildlog.Binary:
			return step.Is(byteCompilers) && !f.Overfull
		case !isOriginal(f) || isMinified(f):
			return false
		case f.Form == buildlog.Encoded:
			return isNamedAsSource(f)
		default: // Such as tests/requirements.txt.
			return len(step.Reads)+step.Writes > few
		}
	}), true
}

// suspects walks forward from each carrier and each decoder, once, so that most files need not be followed back.
func (r record) suspects() []bool {
	suspect, reached := make([]bool, len(r.Files)), make([]bool, len(r.Steps))
	written, later := make([][]buildlog.FileID, len(r.Steps)), map[buildlog.FileID][]buildlog.FileID{}
	readers := make([][]buildlog.StepID, len(r.Files))
	var ahead []buildlog.FileID
	for i := 1; i < len(r.Files); i++ {
		id, f := buildlog.FileID(i), &r.Files[i]
		if isOpaque(f) || isMinified(f) || isTestData(f) {
			ahead = append(ahead, id)
		} else if r.Compiler(id) == 0 {
			later[f.Base] = append(later[f.Base], id)
			for _, writer := range f.Writers {
				written[writer] = append(written[writer], id)
			}
		}
	}
	for i := 1; i < len(r.Steps); i++ {
		id := buildlog.StepID(i)
		if written[id] == nil || r.Steps[id].Is(buildlog.Toolchain) || onlyMeasures(&r.Steps[id]) {
			continue
		}
		if r.unscrambles(id) {
			ahead = append(ahead, written[id]...)
		}
		inputs, _ := r.conveys(id)
		for _, input := range inputs {
			readers[input] = append(readers[input], id)
		}
	}
	for ; len(ahead) > 0; ahead = ahead[1:] {
		if suspect[ahead[0]] {
			continue
		}
		suspect[ahead[0]], ahead = true, append(ahead, later[ahead[0]]...)
		for _, reader := range readers[ahead[0]] {
			if !reached[reader] {
				reached[reader], ahead = true, append(ahead, written[reader]...)
			}
		}
	}
	return suspect
}
