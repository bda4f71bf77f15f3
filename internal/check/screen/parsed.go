package screen

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"lilygate/internal/check"
	"lilygate/internal/check/parsed"
	"lilygate/internal/digest"
	"lilygate/internal/lang"
	"lilygate/internal/lang/reach"
	"lilygate/internal/lang/rust"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
	"lilygate/internal/run/diff"
	"lilygate/internal/run/sandbox"
)

// parsing gathers what reading shows of the languages that have a parser.
type parsing struct {
	check.Evidence
	task        Task
	manual      []parsed.File
	held, noted []report.Gain
	had, has    []report.Holder
	check.Scripts
}

// parse tells the shipment and the source, which may be nil, of the files that it could not read.
func parse(ctx context.Context, shipped *shipment, source *sourceReading) *parsing {
	p := &parsing{task: shipped.task, manual: shipped.manual, Scripts: check.Scripts{Steps: map[string][]int{}}}
	if source != nil {
		p.manual = slices.Concat(source.Manual, p.manual)
	}
	p.readShipped(ctx, shipped)
	if source != nil {
		p.Origins = shipped.origins(source)
		p.readSource(ctx, source)
	}
	var changed []string
	for _, f := range shipped.changed {
		changed = append(changed, f.Path)
	}
	if source != nil {
		changed = slices.AppendSeq(changed, maps.Keys(source.Changed))
	}
	for i, g := range p.held {
		p.held[i] = withPayload(g, changed)
	}
	return p
}

// withPayload puts a gain down to the changed file that passes for data, if it is about loading one as code.
func withPayload(g report.Gain, changed []string) report.Gain {
	use := g.Uses[0]
	named := path.Join(path.Dir(use.File), strings.TrimLeft(use.Subject, "…"))
	if path.IsAbs(use.Subject) && !slices.Contains(changed, named) {
		named = path.Clean(use.Subject)
	}
	if use.Via == reach.AsCode && slices.Contains(changed, named) {
		g.Path, g.Why = named, fmt.Sprintf("It passes for data, and %s runs it", path.Base(use.File))
	}
	return g
}

// compare says why each file that does not parse does not, and whether the language was read at all.
func (p *parsing) compare(ctx context.Context, task parsed.Task) (unread map[digest.Digest]string, wasRead bool) {
	task.First, task.Manual = p.task.Old == nil, p.manual
	o, err := parsed.Compare(ctx, p.task.Workshop.Sandbox, p.task.New.Builder.Base, task)
	switch {
	case check.IsPackagesFault(err) && !check.IsPastLimit(err): // The suite has no such parser.
		p.NoteFailure("", "Reading the code in "+string(task.Language), err)
	case err != nil:
		p.Fail("", err)
	default:
		// The source and what it ships may be the same files.
		o.Held, o.Noted = without(o.Held, p.held), without(o.Noted, slices.Concat(p.held, p.noted))
		p.held, p.noted = append(p.held, o.Held...), append(p.noted, o.Noted...)
		p.Calls = append(p.Calls, o.Calls...)
		maps.Copy(p.Steps, o.Steps)
		p.had, p.has = append(p.had, o.Had...), append(p.has, o.Has...)
		return o.Unread, true
	}
	return nil, false
}

func without(gains, known []report.Gain) []report.Gain {
	return slices.DeleteFunc(gains, func(g report.Gain) bool {
		return slices.ContainsFunc(known, func(other report.Gain) bool {
			return other.Capability == g.Capability && other.Why == g.Why && other.Uses[0].Text == g.Uses[0].Text
		})
	})
}

// readShipped reads each language in which a shipped file has changed.
func (p *parsing) readShipped(ctx context.Context, s *shipment) {
	languages := map[lang.Language]bool{}
	for _, f := range s.changed {
		if parsed.Parses(f.Language) && !f.IsControl() {
			languages[f.Language] = true
		}
		if path.Base(f.Path) == rust.Manifest { // It may make a build script of an old file.
			languages[rust.Reader.Language] = true
		}
	}
	for _, language := range slices.Sorted(maps.Keys(languages)) {
		task := parsed.Task{Language: language, Old: s.filesIn(s.older, language), New: s.filesIn(s.newer, language), Busy: s.isBusyBeside(language)}
		if len(task.New) == 0 {
			continue
		}
		if unread, wasRead := p.compare(ctx, task); wasRead && parsed.Reads(language) {
			s.markParsed(language, unread)
		}
	}
}

// markParsed tells each file in a language what came of its parsing.
func (s *shipment) markParsed(language lang.Language, unread map[digest.Digest]string) {
	for _, b := range slices.Concat(s.older, s.newer) {
		for k, r := range b.readings {
			if r.Language == language && !strings.HasPrefix(k.Path, "DEBIAN/") {
				b.readings[k] = r.parsed(s.texts[k.Digest], unread)
			}
		}
	}
	for i, f := range s.changed {
		if f.Language == language && !f.IsControl() {
			s.changed[i].reading = f.parsed(s.texts[f.Digest], unread)
		}
	}
}

// isBusyBeside reports whether many files have changed in other languages that are parsed.
func (s *shipment) isBusyBeside(language lang.Language) bool {
	names := map[string]bool{}
	for _, f := range s.changed {
		if f.Language != language && parsed.Reads(f.Language) {
			names[f.Path] = true
		}
	}
	return len(names) > manyFiles
}

// dialects holds the suffixes of languages that need not parse as the one that they extend.
var dialects = map[string]lang.Language{".ts": "TypeScript", ".mts": "TypeScript", ".cts": "TypeScript", ".qml": "QML", ".pyx": "Cython"}

// parsed says what came of a file's parsing.
func (r reading) parsed(text []byte, unread map[digest.Digest]string) reading {
	name, why := r.Code.Path, unread[digest.Of(text)]
	switch dialect := dialects[path.Ext(name)]; {
	case why == "", dialect == "TypeScript" && path.Ext(strings.TrimSuffix(name, path.Ext(name))) == ".d": // That only declares types.
		r.Unread = ""
	case dialect != "":
		r.Language, r.Unread = dialect, cannotRead(dialect)
	default:
		// A template looks like its language, and a test's data may be broken on purpose.
		r.Unread, r.Broken, r.Harmless = why, true, isOnlyLike(r.Language, name, text) || parsed.IsAside(name)
	}
	return r
}

// filesIn returns each content under each name once. What dpkg runs is for the installation's checks.
func (s *shipment) filesIn(builds []build, language lang.Language) (files []parsed.File) {
	seen, names := map[key]bool{}, map[string]bool{}
	for _, b := range builds {
		for _, e := range b.files {
			r, k := b.readings[keyOf(e)], keyOf(portable(e))
			if r.Language != language || e.IsControl() || seen[k] {
				continue
			}
			name := e.Path
			if names[name] { // Another build has other content there.
				name = fmt.Sprintf("%s/%s/%s", path.Dir(name), cmp.Or(b.architecture, e.Package), path.Base(name))
			}
			seen[k], names[name] = true, true
			files = append(files, parsed.File{Package: e.Package, Path: name, Program: r.Code.isProgram(), Builds: r.Builds, Data: s.texts[e.Digest]})
		}
	}
	return files
}

// readSource reads the trees, for the languages whose programs keep no imports to go by. If nothing was built, it does for all.
func (p *parsing) readSource(ctx context.Context, source *sourceReading) {
	languages := map[lang.Language]bool{}
	ships := map[string]bool{}
	for _, name := range p.Origins {
		ships[name] = true
	}
	for name, f := range source.Changed {
		isWanted := f.Language == "Go" || f.Language == "Rust" || len(source.shipped.newer) == 0 && !p.task.Twins && !p.task.AreCommits()
		if isWanted && parsed.Reads(f.Language) && !aside.MatchString(name) && !ships[name] {
			languages[f.Language] = true
		}
	}
	for _, language := range slices.Sorted(maps.Keys(languages)) {
		task, err := treeGatherer.Call(ctx, p.task.Workshop.Sandbox, p.task.Trees().Spec(timeout), language)
		if err != nil {
			p.Fail("", fmt.Errorf("read the source in %s: %w", language, err))
			continue
		}
		unread, wasRead := p.compare(ctx, task)
		for name, f := range source.Changed {
			if f.Language == language && (!wasRead || unread[f.Digest] != "") {
				f.Unread = cmp.Or(unread[f.Digest], cannotRead(language))
				source.Changed[name] = f
			}
		}
	}
}

// origins pairs the changed files that ship with those of the source that they are.
func (s *shipment) origins(source *sourceReading) map[string]string {
	byBody, origins := map[digest.Digest]string{}, map[string]string{}
	for name, f := range source.Changed {
		byBody[f.Body] = max(byBody[f.Body], name)
	}
	for _, f := range s.changed {
		if text, isParsed := s.texts[f.Digest]; isParsed && byBody[bodyOf(text)] != "" {
			origins[f.Path] = byBody[bodyOf(text)]
		}
	}
	return origins
}

// bodyOf empties a "#!" line, which packaging rewrites.
func bodyOf(text []byte) digest.Digest {
	if lang.Interpreter(text) != "" {
		text = text[max(0, bytes.IndexByte(text, '\n')):]
	}
	return digest.Of(text)
}

var treeGatherer = sandbox.Jailed("screen-gather", func(language lang.Language) (task parsed.Task, err error) {
	task.Language = language
	for tree, files := range map[string]*[]parsed.File{diff.OldDir: &task.Old, diff.NewDir: &task.New} {
		size, buildScripts := 0, map[string]bool{}
		if language == rust.Reader.Language {
			err = cmp.Or(err, walk(tree, func(name string, data []byte) {
				for _, script := range rust.BuildScripts(name, data) {
					buildScripts[script] = true
				}
			}))
		}
		err = cmp.Or(err, walk(tree, func(name string, data []byte) {
			if size <= parsed.MaxTotal && !strings.HasPrefix(name, ".pc/") && (buildScripts[name] || lang.Identify(name, false, data) == language) {
				info, _ := os.Stat(path.Join(tree, name)) // It has just been read.
				f := parsed.File{Path: name, Program: info != nil && info.Mode()&0o111 != 0, Builds: buildScripts[name], Data: data}
				size, *files = size+len(data), append(*files, f)
			}
		}))
		if size > parsed.MaxTotal {
			return parsed.Task{}, errTooMuchCode
		}
	}
	return task, err
})

var errTooMuchCode = &sandbox.LimitError{What: fmt.Sprintf("has more than %d MiB of code to parse", parsed.MaxTotal>>20)}

// sentences tells of the gains that hold nothing.
func (p *parsing) sentences() (all []string) {
	for _, g := range p.noted {
		all = append(all, g.Can()+". "+report.Printable(g.Why)+".")
	}
	return all
}

// locateParsed finds a gain's lines in the changed source, whose files keep the ends of their names as they are shipped.
func (s *sourceReading) locateParsed(ctx context.Context, f *report.Finding, g report.Gain) error {
	lines := make([]report.Location, 0, len(g.Uses)+1)
	for _, use := range g.Uses[:min(len(g.Uses), maxLocations-1)] {
		lines = append(lines, report.Location{File: use.File, Line: use.Line, Zone: report.Both, Text: use.Text})
	}
	if g.Guard != nil {
		lines = slices.Insert(lines, 1, *g.Guard)
	}
	for _, line := range lines {
		line.File = s.originOf(line.File)
		isSame := func(other report.Location) bool { return other.File == line.File && other.Line == line.Line }
		if line.File != "" && !slices.ContainsFunc(f.Locations, isSame) {
			f.Locations = append(f.Locations, line)
		}
	}
	return s.task.Quote(ctx, f)
}

// originOf returns the changed file whose path has most in common with the end of another, or "".
func (s *sourceReading) originOf(shipped string) (origin string) {
	stem := func(name string) string {
		name = strings.TrimSuffix(name, ".in")
		return strings.TrimSuffix(name, path.Ext(name))
	}
	most := 0
	for _, name := range slices.Sorted(maps.Keys(s.Changed)) {
		common := 0
		for a, b := stem(name), stem(shipped); a != "." && b != "/" && b != "." && path.Base(a) == path.Base(b); a, b = path.Dir(a), path.Dir(b) {
			common++
		}
		if common > most && s.Changed[name].Language != "" {
			origin, most = name, common
		}
	}
	return origin
}

// isParsed reports a gain whose uses have their lines already.
func isParsed(g report.Gain) bool {
	return slices.ContainsFunc(g.Uses, func(u capability.Use) bool { return u.Text != "" })
}
