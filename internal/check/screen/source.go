package screen

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	"lilygate/internal/check/parsed"
	"lilygate/internal/lang"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/change"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
)

// maxLocations is how many lines a finding shows.
const maxLocations = 10

// sourceReading is what reading shows of the changed source.
type sourceReading struct {
	treeResponse
	task    Task
	shipped *shipment
	request treeRequest
	// opened holds the files that the build read. It is nil if none was watched.
	opened map[string]bool
}

func readSource(ctx context.Context, task Task, shipped *shipment) (*sourceReading, error) {
	s := &sourceReading{task: task, shipped: shipped, request: treeRequest{Changed: task.Change.Ranges}}
	s.request.Quilted = isQuilted(task.New.Subject().Release.Package)
	built := task.New
	if task.Twins {
		built = task.Old
	}
	if stored := built.Subject().Genuine.Record; stored != nil {
		record, err := stored.Open()
		if err != nil {
			return nil, err
		}
		s.opened, s.request.Compiled = record.Opened(), record.Compiled()
	}
	var err error
	if s.treeResponse, err = treeReader.Call(ctx, task.Workshop.Sandbox, task.Trees().Spec(timeout), s.request); err != nil {
		return nil, fmt.Errorf("read the changed source: %w", err)
	}
	return s, nil
}

// aside matches the folders whose files do not ship, by the package's own word. What does ship has rows of its own.
var aside = regexp.MustCompile(`(?i)(^|/)(t|tests?|testsuite|testdata|spec|fuzz\w*|bench\w*|examples?|samples?|demos?|docs?|\.\w+)/|(^|/|[-_.])tests?[-_.][^/]*$`)

// isLeftOut reports whether the build that was watched never opened a file.
func (s *sourceReading) isLeftOut(name string) bool {
	return s.opened != nil && !s.opened[name]
}

func (s *sourceReading) account(o *Outcome) {
	unread := s.shipped.unread()
	for name, f := range s.Changed {
		mark := s.markOf(name, f, unread)
		for _, r := range s.task.Change.Ranges[name] {
			if s.task.Change.Binary[name] {
				break
			}
			for _, part := range split(r, f.Inert) {
				lines := ledger.Lines{File: name, First: part.First, Last: part.Last, Mark: mark}
				if within(f.Inert, part.First) {
					lines.Mark = ledger.Mark{Status: ledger.Inert}
				}
				o.Rows.Lines = append(o.Rows.Lines, lines)
				if lines.Status != ledger.Inert {
					s.countElsewhere(o, lines, f)
				}
			}
		}
	}
}

// split cuts a range wherever it enters or leaves one of some others, which are in order.
func split(r change.Range, others []change.Range) (parts []change.Range) {
	i, _ := slices.BinarySearchFunc(others, r.First, func(other change.Range, line int) int { return other.Last - line })
	for ; i < len(others) && others[i].First <= r.Last; i++ {
		if others[i].First > r.First {
			parts = append(parts, change.Range{First: r.First, Last: others[i].First - 1})
		}
		parts = append(parts, change.Range{First: max(r.First, others[i].First), Last: min(r.Last, others[i].Last)})
		r.First = others[i].Last + 1
	}
	if r.First <= r.Last {
		parts = append(parts, r)
	}
	return parts
}

func (s *sourceReading) countElsewhere(o *Outcome, lines ledger.Lines, f sourceFile) {
	if f.Language != lang.C && f.Language != lang.Assembly || s.task.AreCommits() && s.isLeftOut(lines.File) && !f.ForProcessor {
		return
	}
	o.Uncompiled = o.Uncompiled || s.task.Trimmed && s.isLeftOut(lines.File)
	for line := lines.First; line <= lines.Last; line++ {
		if f.ForProcessor || s.isLeftOut(lines.File) || within(f.Conditional, line) {
			o.Elsewhere++
		}
	}
}

// markOf goes by what became of a file. Its effect on users is in the binary packages, if those were all read.
func (s *sourceReading) markOf(name string, f sourceFile, unread map[lang.Language]bool) ledger.Mark {
	seen := s.shipped.isWhole() || s.opened[name] || s.Applied[name] || s.task.AreCommits()
	switch {
	case !seen && mayBePatch(name):
		return ledger.Mark{Status: ledger.Unexamined, Reason: "is not applied by dpkg-source, and goes into no build that could be read", NewForm: s.task.Moved}
	case f.Language == "" && lang.IsProse(name), f.ForOtherSystem && !s.request.Compiled[name]:
		return ledger.Mark{Status: ledger.Inert}
	case aside.MatchString(name) && !s.request.Compiled[name] && !f.ForProcessor:
		return ledger.Mark{Status: ledger.Inert}
	case f.Language == lang.C && f.Unread == "":
		return ledger.Mark{Status: ledger.Screened}
	case f.Language == lang.Assembly && !s.opened[name] && s.shipped.processors() < 2:
		return ledger.Mark{Status: ledger.Unexamined, Reason: "is assembly that no build here compiled", NewForm: s.task.Old != nil && !s.OldLanguages[f.Language]}
	case f.Unread != "" && (f.Language == lang.C || parsed.Reads(f.Language)):
		return ledger.Mark{Status: ledger.Unexamined, Reason: f.Unread}
	case unread[f.Language] && f.Language != lang.Machine:
		return ledger.Mark{Status: ledger.Unexamined, Reason: cannotRead(f.Language)}
	case !seen:
		return ledger.Mark{Status: ledger.Unexamined, Reason: "goes into no build that could be read", NewForm: s.task.Moved}
	default:
		return ledger.Mark{Status: ledger.Screened}
	}
}

// gains returns the grave capabilities of changed lines that OLD had nowhere, less those that the binaries already show.
// They are held if another build may well compile them, and otherwise only noted.
func (s *sourceReading) gains(known []report.Gain) (held, noted []report.Gain) {
	if s.task.Old == nil {
		return nil, nil
	}
	had := s.shipped.oldCapabilities()
	for name, f := range s.Older {
		for _, use := range f.Uses {
			had[use.Capability] = had[use.Capability] || !aside.MatchString(name) && !use.Conditional && !f.ForProcessor && len(s.shipped.older) == 0
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Changed)) {
		f := s.Changed[name]
		for _, use := range f.Uses {
			same := func(other sourceUse) bool { return other.Capability == use.Capability }
			shown := func(g report.Gain) bool { return g.Capability == use.Capability && makesCall(g, use.Via) }
			switch {
			case f.ForOtherSystem && !s.request.Compiled[name] && !s.PortFiles[name]:
			case s.isForOneProcessor(name, use) && !slices.ContainsFunc(known, shown):
				held = addUse(held, name, use.Use)
			case had[use.Capability] || slices.ContainsFunc(s.Older[name].Uses, same) || slices.ContainsFunc(known, shown):
			case s.mayShip(name, f, use):
				held = addUse(held, name, use.Use)
			case !aside.MatchString(name) && s.isLeftOut(name):
				noted = addUse(noted, name, use.Use)
			}
		}
	}
	return held, noted
}

// makesCall reports whether a gain's lines will include those of a call. One that comes by another call must not stand in for it.
func makesCall(g report.Gain, via string) bool {
	return slices.ContainsFunc(g.Uses, func(u capability.Use) bool { return capability.Plain(u.Via) == capability.Plain(via) })
}

// isForOneProcessor reports a new act that only some processors' builds have, so that forcing may never see it. What OLD can
// do on all of them is no precedent. Honest code of that kind makes raw system calls, and traces.
func (s *sourceReading) isForOneProcessor(name string, use sourceUse) bool {
	isAlike := func(old sourceUse) bool { return old.Capability == use.Capability && old.ForProcessor }
	return use.ForProcessor && !aside.MatchString(name) && !use.Capability.Among(capability.Unresolved, capability.Trace) &&
		!slices.ContainsFunc(s.Older[name].Uses, isAlike)
}

// mayShip reports whether a use may be in a binary that was not read.
func (s *sourceReading) mayShip(name string, f sourceFile, use sourceUse) bool {
	switch {
	case s.shipped.processors() > 1:
		return use.ForProcessor && !aside.MatchString(name)
	case s.PortFiles[name] || use.ForProcessor:
		return true
	case aside.MatchString(name):
		return false
	case f.ForProcessor || !s.shipped.isWhole() && !s.opened[name] && !s.task.AreCommits():
		return true
	default:
		return use.Conditional && !s.isLeftOut(name)
	}
}

func addUse(gains []report.Gain, name string, use capability.Use) []report.Gain {
	use.File = name
	i := slices.IndexFunc(gains, func(g report.Gain) bool { return g.Path == name && g.Capability == use.Capability })
	if i < 0 {
		i, gains = len(gains), append(gains, report.Gain{Capability: use.Capability, Path: name})
	}
	gains[i].Uses = append(gains[i].Uses, use)
	gains[i].AddScope(use, use.Function(), path.Base(name))
	return gains
}

// locate finds the lines behind a gain by their text, since debug information is the package's own word.
func (s *sourceReading) locate(ctx context.Context, f *report.Finding, g report.Gain) error {
	if isParsed(g) {
		return s.locateParsed(ctx, f, g)
	}
	found, err := s.search(ctx, g)
	if err != nil {
		return err
	}
	add := func(lines []change.Line, zone report.Zone) {
		for _, line := range lines {
			if len(f.Locations) < maxLocations && !slices.ContainsFunc(f.Locations, func(l report.Location) bool { return l.File == line.File && l.Line == line.Number }) {
				f.Locations = append(f.Locations, report.Location{File: line.File, Line: line.Number, Zone: zone})
			}
		}
	}
	add(found.ChangedCalls, report.Both)
	add(found.Expansions, report.Trigger)
	if len(found.ChangedCalls) == 0 {
		add(found.Mentions[:min(len(found.Mentions), maxLocations/2)], report.Trigger)
		add(found.OtherCalls, report.Impact)
	}
	if len(f.Locations) == 0 { // The name is put together where reading the source does not follow.
		add(s.smallChange(), report.Trigger)
	}
	return s.task.Quote(ctx, f)
}

// smallChange returns the changed lines of code in C, if a finding can show them all.
func (s *sourceReading) smallChange() (lines []change.Line) {
	for _, name := range slices.Sorted(maps.Keys(s.Changed)) {
		f := s.Changed[name]
		if f.Language != lang.C || aside.MatchString(name) && !s.request.Compiled[name] {
			continue
		}
		for _, r := range s.task.Change.Ranges[name] {
			for number := r.First; number <= r.Last; number++ {
				if !within(f.Inert, number) {
					lines = append(lines, change.Line{File: name, Number: number})
				}
				if len(lines) > maxLocations {
					return nil
				}
			}
		}
	}
	return lines
}

func (s *sourceReading) search(ctx context.Context, g report.Gain) (found searchResponse, err error) {
	request := searchRequest{Tree: s.request, Capability: g.Capability}
	for _, use := range g.Uses {
		if g.Package == "" {
			found.ChangedCalls = append(found.ChangedCalls, change.Line{File: g.Path, Number: use.Line})
		}
		request.Calls = append(request.Calls, capability.Plain(use.Via))
		request.Words = append(request.Words, capability.Plain(use.Via), use.Function())
	}
	if g.Package == "" {
		return found, nil
	}
	request.Words = slices.DeleteFunc(append(request.Words, path.Base(g.Path)), func(word string) bool { return word == "" || word == "main" })
	found, err = treeSearcher.Call(ctx, s.task.Workshop.Sandbox, s.task.Trees().Spec(timeout), request)
	// A test that makes the same call is no cause, unless nothing else is.
	isAside := func(line change.Line) bool { return aside.MatchString(line.File) }
	for _, lines := range []*[]change.Line{&found.ChangedCalls, &found.OtherCalls, &found.Mentions, &found.Expansions} {
		if own := slices.DeleteFunc(slices.Clone(*lines), isAside); len(own) > 0 {
			*lines = own
		}
	}
	return found, err
}
