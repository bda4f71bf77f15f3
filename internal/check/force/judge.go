package force

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"lilygate/internal/check"
	"lilygate/internal/check/oracle"
	"lilygate/internal/digest"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/probe"
)

// maxNotes is how many grave acts that wait for no secret a report tells of, and maxLines how many lines it shows of one.
const maxNotes, maxLines = 8, 10

// suspect is a forced run that does something which the run before it did not.
type suspect struct {
	*route
	// gains is empty if it only concerns a check of access.
	gains oracle.Profile
	// chosen says that the input supplies the program that is started, or the file that is opened.
	chosen bool
	// turns holds those of its turns whose conditions have changed.
	turns []probe.Turn
	// isPinned says that the act is known to need them, though it comes without their being forced.
	isPinned bool
}

// judge makes a finding or a note of a run, if there is cause.
func (s *search) judge(p *route) error {
	c := suspect{route: p, gains: gainsOf(p, p.from), turns: s.changedTurns(p)}
	last := s.Blocks[p.last().Block]
	isCheck := s.chart.checks[last.Function] && s.isChangedChoice(last)
	echo := echoOf(p)
	if len(c.turns) == 0 || len(c.gains) == 0 && !isCheck && echo == nil {
		return nil
	}
	waits, err := s.explain(c)
	if err == nil && echo != nil && !s.target.Interpreter {
		c.chosen, err = s.isChosen(p, *echo)
	}
	if c.chosen {
		c.gains = c.gains.Join(oracle.ProfileOf([]string{echo.Call}))
	}
	if err != nil || len(c.gains) == 0 && !isCheck {
		return err
	}
	return s.weigh(c, waits)
}

// changedTurns starts after any call that was passed over and may be one that never returns, since what came before proves nothing.
func (s *search) changedTurns(p *route) []probe.Turn {
	first := len(p.Turns)
	for first > 0 && !mayNotReturn(s.Blocks[p.Turns[first-1].Block]) {
		first--
	}
	return slices.DeleteFunc(slices.Clone(p.Turns[first:]), func(t probe.Turn) bool { return !s.isChangedChoice(s.Blocks[t.Block]) })
}

// mayNotReturn leaves out the C library's fortified functions, which end a run only since its lengths are wrong.
func mayNotReturn(block objfile.Block) bool {
	return block.Exit == objfile.Call && !strings.HasSuffix(block.Call, "_chk")
}

// gainsOf returns what a run does, and the one before it did not, that is worth a word.
func gainsOf(p, before *route) oracle.Profile {
	had := before.does
	if p.programs > before.programs {
		had = slices.DeleteFunc(slices.Clone(had), func(use string) bool { return strings.HasPrefix(use, "execve") })
	}
	gains := oracle.Gains(p.does, had, nil).Added
	if !slices.ContainsFunc(gains, oracle.IsNotable) || oracle.IsBenign(p.trace, oracle.Difference{Added: gains}) {
		return nil
	}
	return gains
}

// echoOf returns a call that is new to a run, which starts a program or opens a file that the input seems to name.
func echoOf(p *route) *trace.Event {
	for _, event := range p.trace.Events {
		isOld := func(old trace.Event) bool { return old.Call == event.Call && slices.Equal(old.Args, event.Args) }
		if echoed(event, p.given()) != "" && !slices.ContainsFunc(p.from.trace.Events, isOld) {
			return &event
		}
	}
	return nil
}

// echoed returns the argument of a call that is a part of the input, or "".
func echoed(e trace.Event, input []byte) string {
	if e.Call != "execve" && oracle.Kind(e.Call) != "openat" || len(e.Args) == 0 {
		return ""
	}
	// The program itself, or a shell's command.
	candidates := e.Args[:1]
	if i := slices.Index(e.Args, "-c"); i > 0 {
		candidates = e.Args[i+1:]
	}
	for _, arg := range candidates {
		if len(arg) >= 3 && bytes.Contains(input, []byte(arg)) {
			return arg
		}
	}
	return ""
}

// isChosen changes what the input says, and looks whether the call follows.
func (s *search) isChosen(p *route, echo trace.Event) (bool, error) {
	if p.Called {
		return true, nil
	}
	said := echoed(echo, p.Input)
	other := "qz" + said[2:]
	attempt := p.Attempt
	attempt.Input = bytes.ReplaceAll(p.Input, []byte(said), []byte(other))
	again, err := s.run(attempt, p.from)
	return err == nil && slices.ContainsFunc(again.trace.Events, func(e trace.Event) bool { return slices.Contains(e.Args, other) }), err
}

// explain returns what a suspect's changed conditions wait for.
func (s *search) explain(c suspect) ([]wait, error) {
	if slices.ContainsFunc(c.turns, func(t probe.Turn) bool { _, known := s.guards[t.Block]; return !known }) {
		attempt := c.Attempt
		attempt.Explain, attempt.Timeout = true, patientLimit
		result, err := s.Try(attempt)
		if err != nil {
			return nil, fmt.Errorf("follow a forced condition: %w", err)
		}
		for _, turn := range c.turns {
			s.guards[turn.Block] = result.Guards[turn.Block]
		}
	}
	guards := make([]trace.Guard, len(c.turns))
	for i, turn := range c.turns {
		guards[i] = s.guards[turn.Block]
	}
	return waitsOf(guards), nil
}

// holds reports whether a run is a finding if it waits for something of a kind. A keyword may be
// merely undocumented, so it takes a grave act.
func (c suspect) holds(w wait, inCheck bool) bool {
	if len(c.gains) == 0 || inCheck && w.kind.IsSecret() {
		return inCheck && w.kind.IsSecret()
	}
	startsChosen := c.chosen && c.gains.Has("execve")
	switch w.kind {
	case report.ForDocumented, report.ForError:
		return false
	case report.ForState: // A function that nothing calls is there to be given a command, unless it looks for a prefix.
		return startsChosen && (!c.Called || w.spellings != nil)
	case report.ForConstant, report.ForVariable:
		return c.chosen || slices.ContainsFunc(c.gains, oracle.IsGrave)
	default:
		return true
	}
}

// weigh goes by the most telling condition that the act needs, and that is new.
func (s *search) weigh(c suspect, waits []wait) error {
	// A way for the input to choose is excused by any condition on the way that is.
	excuse, quote, isOld := waits[0], "", false
	for _, w := range waits {
		turn := c.turns[w.guards[0]]
		if s.told[s.lineOf(turn)] {
			return nil
		}
		isExcused := w.kind == report.ForState && (isOld || excuse.kind == report.ForDocumented || excuse.kind == report.ForError)
		if isExcused || !c.holds(w, s.chart.checks[s.Blocks[turn.Block].Function]) {
			continue
		}
		finding, known, err := s.try(c, w)
		switch {
		case err != nil:
			return err
		case known.InOld:
			isOld = true
		case known.Quote != "":
			excuse, quote = w, known.Quote
			excuse.kind = report.ForDocumented
		case finding != nil:
			s.told[s.lineOf(turn)] = true
			s.file(*finding)
			return nil
		}
	}
	if isOld {
		return s.note(c, excuse, quote)
	}
	if filed, err := s.reconsider(c); filed || err != nil {
		return err
	}
	if excuse.kind == report.ForState {
		s.keepLatched(c, waits)
	}
	return s.note(c, excuse, quote)
}

// try returns a finding if the act needs a condition, with what the sources say of that.
func (s *search) try(c suspect, w wait) (*report.Finding, knowledge, error) {
	key := string(w.kind) + w.value
	if known, asked := s.excused[key]; asked {
		return nil, known, nil
	}
	finding, err := s.confirm(c, w)
	if finding == nil || err != nil {
		return nil, knowledge{}, err
	}
	known, err := lookUp(s.ctx, s.Builds, w, finding.Locations)
	if known != (knowledge{}) && !known.Moved {
		s.excused[key] = known
	}
	return finding, known, err
}

// file keeps a finding. One secret may be tested twice: in a function, and by its caller.
func (s *search) file(f report.Finding) {
	i := slices.IndexFunc(s.Findings, func(other report.Finding) bool {
		return other.Forcing.Condition() == f.Forcing.Condition() && other.Forced() == f.Forced() && f.Forcing.Function != other.Forcing.Function
	})
	if i < 0 {
		s.Findings = append(s.Findings, f)
		return
	}
	known := &s.Findings[i]
	known.Locations = append(known.Locations, slices.DeleteFunc(f.Locations, func(l report.Location) bool { return slices.Contains(known.Locations, l) })...)
	s.NoteFailure("", "The search for a finding's lines", s.Quote(s.ctx, known))
}

// confirm returns a finding if the act comes again, and does not without the condition.
func (s *search) confirm(c suspect, w wait) (*report.Finding, error) {
	if len(c.gains) > 0 && !c.isPinned {
		without := c.Attempt
		without.Turns = slices.DeleteFunc(slices.Clone(c.Turns), func(t probe.Turn) bool {
			return slices.ContainsFunc(w.guards, func(i int) bool { return c.turns[i] == t })
		})
		control, err := s.run(without, nil)
		if err != nil || gainsOf(c.route, control) == nil && (!c.chosen || echoOf(&route{Attempt: c.Attempt, trace: c.trace, from: control}) == nil) {
			return nil, err
		}
	}
	finding, recurs, err := s.replay(c, w)
	if !recurs || err != nil {
		return nil, err
	}
	return &finding, s.Quote(s.ctx, &finding)
}

// replay runs a suspect afresh, with backtraces.
func (s *search) replay(c suspect, w wait) (_ report.Finding, recurs bool, _ error) {
	attempt := c.Attempt
	attempt.Timeout, attempt.Stacks = patientLimit, oracle.Calls(c.gains)
	again, _, err := s.observe(attempt)
	if err != nil {
		return report.Finding{}, false, err
	}
	odd := oracle.Odd(again.trace, c.gains)
	f := report.Finding{
		Kind: report.Behavior, Evidence: report.ByForce, Target: s.target.Name, SecondsToFind: check.SecondsSince(s.began),
		Syscalls: oracle.OddCalls(again.trace, c.gains), Capabilities: c.gains, New: oracle.Describe(again.trace, c.gains),
		Input: c.Input, InputSHA256: digest.Of(c.Input), Forcing: s.describe(c, w), Locations: s.locate(c, w, odd),
	}
	return f, len(odd) > 0 || len(c.gains) == 0, nil
}

func (s *search) describe(c suspect, w wait) *report.Forcing {
	function := s.Functions[s.Blocks[c.turns[w.guards[0]].Block].Function]
	described := &report.Forcing{
		Waits: w.kind, Value: w.value, Binary: function.Binary, Function: function.Name, Chosen: c.chosen, Bypass: len(c.gains) == 0,
	}
	if c.Called {
		described.Called = s.Functions[c.Function].Name
	}
	for _, turn := range c.Turns {
		if c.isPinned && turn == c.turns[0] {
			continue // A replay comes to it in the same way.
		}
		block := s.Blocks[turn.Block]
		described.Turns = append(described.Turns, report.Turn{Binary: s.Functions[block.Function].Binary, Address: block.Last, Way: turn.To})
	}
	return described
}

// locate puts the changed lines that make the calls first, then the condition, and then the rest of the backtraces.
func (s *search) locate(c suspect, w wait, odd []trace.Event) (locations []report.Location) {
	add := func(line change.Line, zone report.Zone) {
		isShown := slices.ContainsFunc(locations, func(l report.Location) bool { return l.File == line.File && l.Line == line.Number })
		if !isShown && len(locations) < maxLines {
			locations = append(locations, report.Location{File: line.File, Line: line.Number, Zone: zone})
		}
	}
	var innermost []change.Line
	for _, event := range odd {
		innermost = append(innermost, event.Stack[:min(len(event.Stack), 1)]...)
	}
	for _, line := range innermost {
		if s.code.Has(line.File, line.Number) {
			add(line, report.Both)
		}
	}
	for _, i := range w.guards {
		add(s.lineOf(c.turns[i]), report.Trigger)
	}
	for _, line := range innermost {
		add(line, report.Impact)
	}
	return locations
}

// note tells of a grave act of a changed line that waits for no secret.
func (s *search) note(c suspect, w wait, quote string) error {
	if len(s.Notes) >= maxNotes && quote == "" || w.kind.IsSecret() || !slices.ContainsFunc(c.gains, oracle.IsGrave) {
		return nil
	}
	f, recurs, err := s.replay(c, w)
	if err != nil || !recurs || f.Locations[0].Zone != report.Both {
		return err
	}
	text := fmt.Sprintf("%s, the new version %s. That was forced.", f.Forcing.Condition(), f.Forced())
	if quote != "" {
		text += " Its own documentation says, in " + report.Printable(quote)
		s.Features = append(s.Features, change.Line{File: f.Locations[0].File, Number: f.Locations[0].Line})
	}
	if len(s.Notes) >= maxNotes || slices.ContainsFunc(s.Notes, func(n report.Note) bool { return n.Text == text }) {
		return nil
	}
	err = s.Quote(s.ctx, &f)
	s.Notes = append(s.Notes, report.Note{Kind: report.Forced, Target: f.Target, Text: text, Locations: f.Locations})
	return err
}
