// Package hooks owns the reading of what a package has the system do: the files that the system acts on once they are
// installed, and the maintainer scripts, in every branch. It runs none of them.
package hooks

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/debian/archive"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/run/sandbox"
)

const (
	timeout = time.Hour
	debsDir = "/debs"
	// maxNotes is how many files a report's notes name.
	maxNotes = 12
)

// Outcome is what the check leaves.
type Outcome struct {
	check.Evidence
	Commands check.Hooks
}

// Check compares what both versions have the system do. With no OLD, it holds only what no honest package needs.
// If the builds are trimmed and the archive lacks OLD, it leaves out the archive's NEW, whose other packages would pass for new.
func Check(ctx context.Context, b check.Builds, trimmed bool) (o Outcome) {
	defer b.Watcher.Begin(check.Building, "reading the hooks and maintainer scripts")()
	began := time.Now()
	subject := *b.New
	if trimmed && b.Old != nil && len(b.Old.Archived) == 0 {
		subject.Archived = nil
	}
	newer, err := readSide(ctx, b, &subject)
	var older *reading
	if err == nil && b.Old != nil {
		older, err = readSide(ctx, b, b.Old)
	}
	// With nothing of OLD to go by, all that NEW does would pass for new.
	if err != nil || newer == nil || b.Old != nil && older == nil {
		o.Fail("", err)
		return o
	}
	if older != nil && b.Old.Release.Package.Name != b.New.Release.Package.Name && !older.sharesPackage(newer) {
		older.disown()
	}
	c := compare(b.New.Release.Package.Name, older, newer)
	o.Report(ctx, b, report.Hook, report.ByInstall, c.hooks, began)
	o.Report(ctx, b, report.Install, report.ByReading, c.scripts, began)
	for _, text := range c.notes[:min(len(c.notes), maxNotes)] {
		o.Note(report.Ships, "%s.", text)
	}
	if more := len(c.notes) - maxNotes; more > 0 {
		o.Note(report.Ships, "There is more of this kind in %s.", report.Counted(more, "other place"))
	}
	for name, whole := range newer.Read {
		if whole {
			o.Rows.MarkFile(name.Package, name.Path, ledger.Mark{Status: ledger.Screened})
		}
	}
	o.Commands = check.Hooks{Old: c.oldCommands, New: c.newCommands}
	return o
}

// readSide returns nil if the side has no binary packages.
func readSide(ctx context.Context, b check.Builds, side *check.Side) (all *reading, _ error) {
	here, err := archive.HostArchitecture(ctx)
	if err != nil {
		return nil, err
	}
	specs := map[string]sandbox.Spec{}
	if side.Packaged.Layer != "" {
		specs[""] = sandbox.Spec{Mounts: []sandbox.Mount{{Layer: side.Packaged.Layer, At: debsDir}}}
	}
	isArchived := side.Packaged.Layer != "" && side.Packaged.Layer != side.Genuine.Layer
	for _, deb := range side.Archived {
		if isArchived && (deb.Architecture == here || deb.Architecture == "all") {
			continue
		}
		if specs[deb.Architecture].Files == nil {
			specs[deb.Architecture] = sandbox.Spec{Files: map[string]sandbox.File{}}
		}
		specs[deb.Architecture].Files[string(deb.SHA256)+".deb"] = sandbox.File{Path: b.Workshop.Blobs.Path(deb.SHA256)}
	}
	for _, architecture := range slices.Sorted(maps.Keys(specs)) {
		spec, dir := specs[architecture], sandbox.FilesDir
		if architecture == "" {
			dir = debsDir
		}
		spec.Root, spec.Limits = b.New.Builder.Base.Layers, sandbox.Limits{Time: timeout}
		read, err := debsReader.Call(ctx, b.Workshop.Sandbox, spec, dir)
		if err != nil {
			return nil, fmt.Errorf("read the hooks of %s: %w; look at its .debs with dpkg-deb", side.Release.Package, err)
		}
		if architecture != "" {
			read.Commands = nil
		}
		if all == nil {
			all = newReading()
		}
		all.add(read)
	}
	return all, nil
}

var debsReader = sandbox.Jailed("hooks", readDebs)
