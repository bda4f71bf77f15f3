// Package stamp owns the version stamps that set two builds apart to no effect.
package stamp

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"lilygate/internal/model/change"
	"lilygate/internal/run/diff"
	"lilygate/internal/run/sandbox"
)

const (
	// maxStampedFiles and maxStampedSize bound the files that hold stamps, all
	// together. SQLite's amalgamation has 9 MiB.
	maxStampedFiles = 1000
	maxStampedSize  = 64 << 20

	changelogFile = "debian/changelog"
	// fossilManifest describes the revision that fossilRevision names.
	fossilManifest = "manifest"
)

// Stamps is what a release changes only to say which release it is.
type Stamps struct {
	// Lines holds NEW's stamp lines.
	Lines map[change.Line]bool
	// Files holds those of OLD's files that have stamps, with NEW's in their place.
	Files map[string]string
}

type stampRequest struct {
	Older, Newer string
	Changed      []string
}

// Find finds the stamps in the change between two source trees, in a sandbox.
func Find(ctx context.Context, host *sandbox.Host, older, newer sandbox.Layer, c change.Change) (Stamps, error) {
	request := stampRequest{Older: diff.OldDir, Newer: diff.NewDir}
	for file := range c.Ranges {
		request.Changed = append(request.Changed, file)
	}
	stamps, err := stampFinder.Call(ctx, host, diff.Trees{Older: older, Newer: newer}.Spec(time.Hour), request)
	if err != nil {
		return Stamps{}, fmt.Errorf("find the version stamps: %w", err)
	}
	return stamps, nil
}

var stampFinder = sandbox.Jailed("stamps", findStamps)

func findStamps(r stampRequest) (Stamps, error) {
	stamps := Stamps{Lines: map[change.Line]bool{}, Files: map[string]string{}}
	oldLog, newLog := readText(r.Older, changelogFile), readText(r.Newer, changelogFile)
	s, redated, ok := redate(oldLog, newLog)
	if !ok {
		return Stamps{}, fmt.Errorf("%s does not start with an entry in both versions", changelogFile)
	}
	size := 0
	add := func(file, text string) {
		stamps.Files[file], size = text, size+len(text)
	}
	if redated != oldLog {
		add(changelogFile, redated)
	}
	for _, file := range slices.DeleteFunc(r.Changed, func(file string) bool { return file == changelogFile }) {
		restamped, numbers := s.restamp(file, readText(r.Older, file), readText(r.Newer, file))
		if len(numbers) == 0 {
			continue
		}
		add(file, restamped)
		for _, number := range numbers {
			stamps.Lines[change.Line{File: file, Number: number}] = true
		}
		// SQLite's build takes its source id from this record, and not from the hash of it.
		if record := path.Join(path.Dir(file), fossilManifest); path.Base(file) == fossilRevision {
			if text := readText(r.Newer, record); fossilCards.MatchString(text) && fossilCards.MatchString(readText(r.Older, record)) {
				add(record, text)
			}
		}
		if len(stamps.Files) > maxStampedFiles || size > maxStampedSize {
			return Stamps{}, fmt.Errorf("stamps are in more than %d files or %d MiB", maxStampedFiles, maxStampedSize>>20)
		}
	}
	return stamps, nil
}

var fossilCards = regexp.MustCompile(`^(?:[A-Y] [ -~]+\n)+Z [0-9a-f]{32}\n(?:# [ -~]*\n)?$`)

// readText returns "" for all but a regular file that is small enough to hold a stamp.
func readText(tree, file string) string {
	name := filepath.Join(tree, file)
	// A link on the way could lead from one tree into the other.
	if target, err := filepath.EvalSymlinks(name); err != nil || target != name {
		return ""
	}
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxStampedSize {
		return ""
	}
	text, _ := os.ReadFile(name) // A file that cannot be read has no stamps.
	return string(text)
}

// topEntry matches the source, the version and the date of a changelog's first entry.
var topEntry = regexp.MustCompile(`^\s*([a-z0-9][a-z0-9+.-]*) \(([\w.+~:-]{1,200})\)(?s:.*?)\n -- [^\n]*>  ([\w ,:+-]{1,60})`)

// redate gives the first entry of the older changelog the version and the date
// of the newer's. The rest of the newer is free text, and is not taken.
func redate(older, newer string) (s step, redated string, ok bool) {
	at, entry := topEntry.FindStringSubmatchIndex(older), topEntry.FindStringSubmatch(newer)
	if at == nil || entry == nil {
		return step{}, "", false
	}
	s = step{source: older[at[2]:at[3]], older: older[at[4]:at[5]], newer: entry[2]}
	return s, older[:at[4]] + s.newer + older[at[5]:at[6]] + entry[3] + older[at[7]:], true
}
