package behavior

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"lilygate/internal/lang/literal"
	"lilygate/internal/model/corpus"
	"lilygate/internal/run/build"
	"lilygate/internal/run/sandbox"
)

const (
	maxSamples, maxSampleSize = 200, 64 << 10
	// maxVisited bounds the files of a tree that are opened.
	maxVisited = 50_000
	// headSize is how much of a file's start is held against the seeds'.
	headSize  = 4
	oldSource = "/old"
)

// samplesFor returns OLD's files that begin as one of a target's seeds does: its test data, and what its own
// writer makes in the harness and in its tests, if those are run. They may have records that the seeds lack.
func (k *Task) samplesFor(ctx context.Context, t *target) ([][]byte, error) {
	if !k.Plan.Aims || len(t.Seeds) == 0 {
		return nil, nil
	}
	spec := sandbox.Spec{Mounts: []sandbox.Mount{{Layer: k.Old.Subject().Tree, At: oldSource}}, Limits: sandbox.Limits{Time: 10 * time.Minute}}
	asked := sampling{Folders: []string{oldSource}}
	if k.Job.Recipe.Tests {
		// A failure is reported when the tests are to be replayed.
		if tested, err := k.Old.Builder.Tested(ctx, k.Old.Installation); err == nil {
			spec.Root, asked.Folders = slices.Concat(k.Old.Installation.Layers, tested), append(asked.Folders, build.RecordedDir, build.SourceDir)
		}
	}
	for _, seed := range t.Seeds {
		asked.Heads = append(asked.Heads, seed[:min(len(seed), headSize)])
	}
	samples, err := sampler.Call(ctx, k.Workshop.Sandbox, spec, asked)
	if err != nil {
		return nil, fmt.Errorf("read the old version's test data: %w", err)
	}
	written, err := k.writtenBy(ctx, t)
	return corpus.Distinct(slices.Concat(t.Seeds, samples, written))[len(corpus.Distinct(t.Seeds)):], err
}

// sampling asks for the files in some folders that begin like any of some heads.
type sampling struct {
	Folders []string
	Heads   [][]byte
}

var (
	sampler   = sandbox.Jailed("samples", func(s sampling) ([][]byte, error) { return s.read(), nil })
	testPlace = regexp.MustCompile(`(?i)test|regress|example|sample|corp|seed|fuzz|fixture|recorded`)
)

// likeness counts the first bytes that a file shares with a seed, and one more for test data.
func (s sampling) likeness(name string, head []byte) (most int) {
	for _, other := range s.Heads {
		shared := 0
		for shared < min(len(head), len(other)) && head[shared] == other[shared] {
			shared++
		}
		most = max(most, shared)
	}
	if testPlace.MatchString(name) {
		most++
	}
	return most
}

// read returns the most alike first, and of those the smallest. It passes over what it cannot read.
func (s sampling) read() (samples [][]byte) {
	type file struct {
		name           string
		likeness, size int
	}
	var files []file
	for _, folder := range s.Folders {
		visited := 0
		_ = filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
			if visited++; visited > maxVisited {
				return fs.SkipAll
			}
			if err == nil && entry.Type().IsRegular() && !literal.IsSource(name) {
				if info, err := entry.Info(); err == nil && info.Size() <= maxSampleSize {
					files = append(files, file{name, s.likeness(name, headOf(name, headSize)), int(info.Size())})
				}
			}
			return nil
		})
	}
	slices.SortStableFunc(files, func(a, b file) int { return cmp.Or(b.likeness-a.likeness, a.size-b.size) })
	seen := map[string]bool{}
	for _, f := range files {
		if f.likeness < 2 || len(samples) == maxSamples {
			break
		}
		if content := headOf(f.name, maxSampleSize); !seen[string(content)] {
			seen[string(content)], samples = true, append(samples, content)
		}
	}
	return samples
}

func headOf(name string, size int64) []byte {
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, size))
	return head
}
