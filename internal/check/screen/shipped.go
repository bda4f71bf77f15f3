package screen

import (
	"archive/tar"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/check/parsed"
	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/libdeps"
	"lilygate/internal/digest"
	"lilygate/internal/lang"
	"lilygate/internal/lang/rust"
	"lilygate/internal/run/manifest"
	"lilygate/internal/run/sandbox"
)

const (
	timeout = time.Hour
	debsDir = "/debs"
)

// build is one set of a version's binary packages.
type build struct {
	// architecture is empty for a build that was made here.
	architecture string
	files        manifest.Manifest
	needs        []string
	// readings has no entry for data.
	readings map[key]reading
}

// key tells apart the files that may read differently.
type key struct {
	Path   string
	Digest digest.Digest
}

func keyOf(e manifest.Entry) key {
	return key{Path: e.Path, Digest: e.Digest}
}

// shipment is what reading shows of both versions' binary packages.
type shipment struct {
	task         Task
	older, newer []build
	// changed holds NEW's files that differ, and removed the names that only OLD has.
	changed []changedFile
	removed []manifest.Name
	// texts holds the files that are to be parsed, by their entries' digests, and manual NEW's documentation.
	texts  map[digest.Digest][]byte
	manual []parsed.File
}

type changedFile struct {
	manifest.Entry
	reading
}

// readShipped returns as much as could be read.
func readShipped(ctx context.Context, task Task) (*shipment, error) {
	s := &shipment{task: task, texts: map[digest.Digest][]byte{}}
	newer := task.New.Subject()
	hasBaseline, hasWhole := true, true
	if task.Old != nil {
		older := task.Old.Subject()
		hasBaseline = older.Genuine.Layer != "" || len(older.Archived) > 0
		hasWhole = older.Genuine.Layer != "" && !task.Trimmed || len(older.Archived) > 0
	}
	// With nothing of OLD to go by, all that NEW does would pass for a gain.
	if !hasBaseline || newer.Genuine.Layer == "" && len(newer.Archived) == 0 {
		return s, nil
	}
	var err error
	if task.Old != nil {
		if s.older, err = s.readSide(ctx, task.Old.Subject(), true); err != nil {
			return s, err
		}
	}
	s.newer, err = s.readSide(ctx, newer, hasWhole)
	for _, b := range s.newer {
		s.compare(b)
	}
	return s, err
}

func (s *shipment) readSide(ctx context.Context, side *check.Side, withArchive bool) (builds []build, _ error) {
	specs := map[string]sandbox.Spec{}
	if side.Genuine.Layer != "" {
		specs[""] = sandbox.Spec{Mounts: []sandbox.Mount{{Layer: side.Genuine.Layer, At: debsDir}}}
	}
	for _, deb := range side.Archived {
		if withArchive && specs[deb.Architecture].Files == nil {
			specs[deb.Architecture] = sandbox.Spec{Files: map[string]sandbox.File{}}
		}
		if withArchive {
			specs[deb.Architecture].Files[string(deb.SHA256)+".deb"] = sandbox.File{Path: s.task.Workshop.Blobs.Path(deb.SHA256)}
		}
	}
	for _, architecture := range slices.Sorted(maps.Keys(specs)) {
		spec, dir := specs[architecture], sandbox.FilesDir
		if architecture == "" {
			dir = debsDir
		}
		spec.Root, spec.Limits = s.task.New.Builder.Base.Layers, sandbox.Limits{Time: timeout}
		request := debsRequest{Dir: dir, Known: slices.Collect(maps.Keys(s.texts)), WithManual: side == s.task.New.Subject() && len(s.manual) < maxManual}
		read, err := debsReader.Call(ctx, s.task.Workshop.Sandbox, spec, request)
		if err != nil {
			return builds, fmt.Errorf("screen the binary packages of %s: %w; look at them with dpkg-deb", side.Release.Package, err)
		}
		maps.Copy(s.texts, read.Texts)
		s.manual = append(s.manual, read.Manual...)
		if read.Readings == nil { // An empty map does not come through.
			read.Readings = map[key]reading{}
		}
		builds = append(builds, build{architecture: architecture, files: read.Files, needs: read.Needs, readings: read.Readings})
	}
	markLinksAcross(builds)
	return builds, nil
}

type debsRequest struct {
	Dir string
	// Known holds the texts that need not be sent again.
	Known      []digest.Digest
	WithManual bool
}

type debsResponse struct {
	Files    manifest.Manifest
	Readings map[key]reading
	Needs    []string
	Texts    map[digest.Digest][]byte
	Manual   []parsed.File
}

// debsReading is the answering of a request, in the sandbox.
type debsReading struct {
	debsRequest
	debsResponse
	// size counts the bytes of the texts, and buildScripts holds the paths that manifests name as such.
	size         int
	buildScripts map[string]bool
	// visited holds the regular files that are no hard links.
	visited map[key]bool
}

var debsReader = sandbox.Jailed("screen", func(request debsRequest) (_ debsResponse, err error) {
	d := &debsReading{debsRequest: request, buildScripts: map[string]bool{}, visited: map[key]bool{}}
	d.Readings, d.Texts = map[key]reading{}, map[digest.Digest][]byte{}
	slices.Sort(d.Known)
	d.Files, err = manifest.Walk(d.Dir, d.read)
	if err == nil {
		err = d.readAliases()
	}
	if d.size > parsed.MaxTotal {
		return debsResponse{}, errTooMuchCode
	}
	if len(d.Texts)+len(d.Known) == 0 {
		d.Manual = nil
	}
	link(d.Readings)
	return d.debsResponse, err
})

func (d *debsReading) read(e manifest.Entry, data []byte) {
	d.visited[keyOf(e)] = true
	if e.Path == "DEBIAN/control" {
		stanza, _ := deb822.Parse(data) // The manifest has just read it.
		d.Needs = append(d.Needs, libdeps.Names(stanza.Get("Pre-Depends")+","+stanza.Get("Depends")+","+stanza.Get("Recommends"))...)
	}
	for _, script := range rust.BuildScripts(e.Path, data) {
		d.buildScripts[script] = true
	}
	if _, known := d.Readings[keyOf(e)]; known {
		return
	}
	if r := readFile(e, data); r.Language != "" {
		d.keep(e, r, data)
	} else if d.WithManual {
		d.Manual = withPage(d.Manual, e.Path, data)
	}
}

func (d *debsReading) keep(e manifest.Entry, r reading, data []byte) {
	d.Readings[keyOf(e)] = r
	// A script that could not be read may be an archive of any size.
	isWanted := parsed.Reads(r.Language) || parsed.Parses(r.Language) && r.Unread == ""
	if _, known := slices.BinarySearch(d.Known, e.Digest); !known && isWanted {
		if d.size += len(data); d.size <= parsed.MaxTotal {
			d.Texts[e.Digest] = data
		}
	}
}

// maxManual is how many pages of documentation are searched for a keyword, and maxPage how large each may be.
const maxManual, maxPage = 200, 256 << 10

func withPage(manual []parsed.File, name string, data []byte) []parsed.File {
	if len(manual) < maxManual && len(data) <= maxPage && lang.IsManual(name) {
		return append(manual, parsed.File{Path: name, Data: data})
	}
	return manual
}

func find(builds []build, architecture string) (build, bool) {
	if i := slices.IndexFunc(builds, func(b build) bool { return b.architecture == architecture }); i >= 0 {
		return builds[i], true
	}
	return build{}, false
}

// compare finds what has changed in one of NEW's builds.
func (s *shipment) compare(b build) {
	older, paired := find(s.older, b.architecture)
	differences := manifest.Compare(older.files, b.files)
	if b.architecture == "" && s.task.Differences != nil {
		differences = *s.task.Differences
	}
	// What the archive has just as it was built here is accounted for there. So is what OLD has on another architecture.
	var alike []build
	if rebuilt, found := find(s.newer, ""); found && b.architecture != "" {
		alike = append(alike, rebuilt)
	}
	if !paired {
		alike = append(alike, s.older...)
	}
	accounted := map[manifest.Entry]bool{}
	for _, other := range alike {
		for _, e := range other.files {
			accounted[portable(e)] = true
		}
	}
	differs := map[manifest.Name]bool{}
	for _, d := range differences {
		differs[d.Name] = true
		if d.How == manifest.Removed && alike == nil {
			s.removed = append(s.removed, d.Name)
		}
	}
	altered := map[digest.Digest]bool{}
	for _, e := range b.files {
		altered[e.Digest] = altered[e.Digest] || differs[e.Name] && e.Digest != ""
	}
	for _, e := range b.files {
		differs[e.Name] = differs[e.Name] || e.Type == tar.TypeSymlink && altered[e.Digest]
		// Of a commit, only its targets are asked.
		if differs[e.Name] && !accounted[portable(e)] && (e.ELF || !s.task.AreCommits()) {
			s.changed = append(s.changed, changedFile{Entry: e, reading: b.readings[keyOf(e)]})
		}
	}
}

var triplet = regexp.MustCompile(`\w+-linux-(gnu|musl)\w*`)

func portable(e manifest.Entry) manifest.Entry {
	e.Path, e.Link, e.Outline = triplet.ReplaceAllString(e.Path, "*"), triplet.ReplaceAllString(e.Link, "*"), ""
	return e
}

// isWhole reports whether all that NEW ships on some architecture was read.
func (s *shipment) isWhole() bool {
	return s.task.Twins || slices.ContainsFunc(s.newer, func(b build) bool { return b.architecture != "" || !s.task.Trimmed })
}

// processors counts the architectures for which the archive's machine code of NEW was read.
func (s *shipment) processors() (count int) {
	for _, b := range s.newer {
		if b.architecture != "" && b.architecture != "all" {
			count++
		}
	}
	return count
}

// unread returns the languages of the changed files that could not be read.
func (s *shipment) unread() map[lang.Language]bool {
	languages := map[lang.Language]bool{}
	for _, f := range s.changed {
		if f.Unread != "" && !f.Broken {
			languages[f.Language] = true
		}
	}
	return languages
}
