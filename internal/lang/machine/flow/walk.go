package flow

import (
	"cmp"
	"slices"

	"lilygate/internal/lang/machine/isa"
)

// walker carries states through a function. One serves for function after function.
type walker struct {
	stepper
	body  body
	stubs *stubs
	calls Calls
	// budget is how many more instructions it may run.
	budget int

	// once runs each instruction with the first state that reaches it, which is enough to find where code leads.
	once  bool
	watch func(event)
	// queue holds the instructions whose state has changed, the last address first.
	queue []int32
	// switched is the state at a jump that could not be followed, from which the cases of a switch start.
	switched *state
	current  state
	spare    []*state
}

// event is a step that matters outside the function.
type event struct {
	pc uint64
	op isa.Op
	// value is a call's or a jump's target, a system call's number, or the value that is moved.
	value value
	state *state
}

// walk shows each event to watch: as it goes if once is set, and otherwise when the states have come to rest.
func (w *walker) walk(f *Function, once bool, watch func(event)) {
	w.reset(f)
	w.once, w.watch = true, nil
	if once {
		w.watch = watch
	}
	if f.named || !w.stubs.isStub(f.Start) {
		start := w.entered(f.Start)
		start.certain = f.certain
		w.reach(w.body.at(f.Start), start)
	}
	for _, pc := range f.entries {
		side := w.blank()
		side.certain = true
		w.reach(w.body.at(pc), side)
	}
	w.drain()
	for i := range w.body.insts {
		w.adopt(f, int32(i))
	}
	if once {
		return
	}
	var leaders []int32
	for i := range w.body.insts {
		if w.body.insts[i].before != nil {
			leaders = append(leaders, int32(i))
		}
	}
	slices.SortFunc(leaders, func(a, b int32) int { return cmp.Compare(w.body.insts[b].pc, w.body.insts[a].pc) })
	w.once, w.queue = false, append(w.queue[:0], leaders...)
	w.drain()
	w.once, w.watch = true, watch
	for _, i := range slices.Backward(leaders) {
		w.run(i)
	}
}

func (w *walker) reset(f *Function) {
	for _, in := range w.body.insts {
		if in.before != nil {
			w.spare = append(w.spare, in.before)
		}
	}
	w.choices, w.switched, w.queue = w.choices[:0], nil, w.queue[:0]
	w.body.decode(f)
	w.budget -= len(w.body.insts)
}

// adopt starts at an instruction that no branch leads to: a case of a switch, a handler of exceptions, or no code.
func (w *walker) adopt(f *Function, i int32) {
	in := &w.body.insts[i]
	ops := w.body.ops(in)
	if in.visited || len(ops) == 0 || ops[0].Kind == isa.Stop || w.body.use(in.pc).constant {
		return
	}
	if !w.image.Frames.Has(in.pc) && !w.image.Code.Has(in.pc) || !w.skipStub(i) {
		s := w.blank()
		if w.switched != nil {
			s.copyFrom(w.switched)
			s.blur()
		}
		s.certain = w.image.Frames.Has(in.pc) || slices.Contains(f.labels, in.pc)
		in.joins = true
		w.reach(i, s)
		w.drain()
	}
}

// skipStub passes over an entry of the PLT, which is judged where it is called.
func (w *walker) skipStub(i int32) bool {
	if !w.stubs.isStub(w.body.insts[i].pc) {
		return false
	}
	for ; i >= 0; i = w.body.at(w.body.insts[i].pc + uint64(w.body.insts[i].size)) {
		w.body.insts[i].visited = true
		if slices.ContainsFunc(w.body.ops(&w.body.insts[i]), func(op isa.Op) bool { return op.Kind == isa.Jump }) {
			break
		}
	}
	return true
}

func (w *walker) reach(i int32, s *state) {
	if i < 0 {
		return
	}
	in := &w.body.insts[i]
	switch {
	case w.once && in.visited:
		return
	case in.before == nil:
		in.before = w.newState()
		in.before.copyFrom(s)
	case !in.before.absorb(s, &w.choices):
		return
	}
	at, queued := slices.BinarySearchFunc(w.queue, in.pc, func(other int32, pc uint64) int {
		return int(int64(pc - w.body.insts[other].pc))
	})
	if !queued {
		w.queue = slices.Insert(w.queue, at, i)
	}
}

func (w *walker) newState() *state {
	if len(w.spare) == 0 {
		return &state{}
	}
	s := w.spare[len(w.spare)-1]
	w.spare = w.spare[:len(w.spare)-1]
	return s
}

func (w *walker) drain() {
	for len(w.queue) > 0 && w.budget > 0 {
		i := w.queue[len(w.queue)-1]
		w.queue = w.queue[:len(w.queue)-1]
		w.run(i)
	}
}

// run goes from an instruction up to the next that other paths lead to.
func (w *walker) run(i int32) {
	s := &w.current
	s.copyFrom(w.body.insts[i].before)
	// What follows a call, or is only padding, does not lead on into the next function.
	leadsOn := false
	for {
		in := &w.body.insts[i]
		in.visited = true
		w.budget--
		for _, op := range w.body.ops(in) {
			if !w.step(in.pc, op, s) {
				return
			}
			leadsOn = op.Kind != isa.Call
		}
		next := in.pc + uint64(in.size)
		i = w.body.at(next)
		switch {
		case w.body.endsAtConstant(in):
			return
		case i < 0:
			if straddles := next > w.body.end+1; s.certain && (leadsOn || straddles) {
				w.show(in.pc, isa.Op{Kind: isa.Jump}, place(next), s)
			}
			return
		case w.body.insts[i].joins:
			w.reach(i, s)
			return
		}
	}
}

func (w *walker) show(pc uint64, op isa.Op, v value, s *state) {
	if w.watch != nil {
		w.watch(event{pc, op, v, s})
	}
}

// step reports whether the code goes on behind it.
func (w *walker) step(pc uint64, op isa.Op, s *state) bool {
	switch op.Kind {
	case isa.Stop:
		return op.Maybe
	case isa.Syscall:
		w.show(pc, op, w.operand(s, op), s)
		s.doubtShared()
	case isa.Jump:
		w.jump(pc, op, s)
		return op.Maybe
	case isa.Call:
		to := w.stubs.resolve(w.operand(s, op))
		w.show(pc, op, to, s)
		return w.call(to, s) || op.Maybe
	default:
		if v := w.compute(s, op); v.kind != unknown && op.Kind != isa.Page {
			w.show(pc, op, v, s)
		}
	}
	return true
}

func (w *walker) jump(pc uint64, op isa.Op, s *state) {
	to := w.operand(s, op)
	if i := w.body.at(w.image.ISA.Wrap(to.n)); op.IsDirect() && i >= 0 {
		w.reach(i, s)
		return
	}
	to = w.stubs.resolve(to)
	w.show(pc, op, to, s)
	if to.kind != unknown {
		return
	}
	if w.switched == nil {
		w.switched = &state{}
		w.switched.copyFrom(s)
	} else if s.regs[w.image.ISA.Stack].n < w.switched.regs[w.image.ISA.Stack].n || w.switched.regs[w.image.ISA.Stack].n == 0 {
		w.switched.copyFrom(s) // A jump with the frame taken down is a call.
	}
}

// call reports whether it may return.
func (w *walker) call(to value, s *state) bool {
	if to.kind != symbol || to.open {
		w.returned(s)
		return true
	}
	name := w.image.Symbols[to.index].Name
	buffer, text, writes := w.calls.Writes(name)
	var written slot
	if writes {
		written = w.written(s, buffer, text)
	}
	w.returned(s)
	if written.size > 0 {
		s.store(written.offset, written.size, written.value)
	}
	return w.calls.Returns(name)
}
