package buildflow

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/digest"
	"lilygate/internal/run/buildlog"
)

// graph is a build that is made up, in which a shell runs what some files are turned into.
type graph struct{ buildlog.Record }

func newGraph() *graph {
	return &graph{buildlog.Record{Steps: make([]buildlog.Step, 1), Files: make([]buildlog.File, 1)}}
}

func (g *graph) add(f buildlog.File) buildlog.FileID {
	g.Files = append(g.Files, f)
	return buildlog.FileID(len(g.Files) - 1)
}

func (g *graph) carrier(name string) buildlog.FileID {
	content := buildlog.Content{Size: 100, Form: buildlog.Binary, Digest: digest.Key(name)}
	return g.add(buildlog.File{Name: name, Origin: buildlog.Original, Content: content})
}

func (g *graph) cat(inputs ...buildlog.FileID) buildlog.FileID {
	g.Steps = append(g.Steps, buildlog.Step{Program: "cat", Args: []string{"cat"}, Reads: inputs, Writes: 1})
	return g.add(buildlog.File{Name: "made", Writers: []buildlog.StepID{buildlog.StepID(len(g.Steps) - 1)}})
}

func (g *graph) run(script buildlog.FileID) {
	g.Steps = append(g.Steps, buildlog.Step{Program: "sh", Args: []string{"sh"}, Reads: []buildlog.FileID{script}})
}

func TestKnownCarriersHideNoNewOne(t *testing.T) {
	actions := func(more ...string) []Action {
		g := newGraph()
		var inputs []buildlog.FileID
		for i := range maxCarriers {
			inputs = append(inputs, g.carrier(fmt.Sprint("data/", i)))
		}
		for _, name := range more {
			inputs = append(inputs, g.carrier(name))
		}
		g.run(g.cat(inputs...))
		g.run(g.cat(inputs...))
		found, err := Actions(g.Record)
		require.NoError(t, err)
		return found
	}
	newer := actions("tests/bad.xz")
	assert.Len(t, newer, 2*maxCarriers+1)
	grave, _ := News(actions(), newer)
	require.Len(t, grave, 1)
	assert.Equal(t, "tests/bad.xz", grave[0].Carrier)
}

func TestALongChainIsShownInPartOrRefused(t *testing.T) {
	actions := func(copies int) ([]Action, error) {
		g := newGraph()
		file := g.carrier("tests/bad.xz")
		for range copies {
			file = g.cat(file)
		}
		g.run(file)
		return Actions(g.Record)
	}
	for _, copies := range []int{maxLinks, maxVisits} {
		found, err := actions(copies)
		require.NoError(t, err)
		require.Len(t, found, 1)
		assert.Len(t, found[0].Chain, 24)
	}
	_, err := actions(maxVisits + 1)
	assert.ErrorContains(t, err, "more than 20000 files went into made")
}

// tangled follows a build that copies a carrier again and again, and runs the last copy again and again.
func tangled(tb testing.TB, copies, runs int) {
	tb.Helper()
	g := newGraph()
	file := g.carrier("tests/bad.xz")
	for range copies {
		file = g.cat(file)
	}
	for range runs {
		g.run(file)
	}
	found, err := Actions(g.Record)
	assert.ErrorContains(tb, err, "more than 100000 chains, or 20000000 files in them all")
	assert.NotEmpty(tb, found)
}

func TestTooManyChainsAreRefused(t *testing.T) {
	tangled(t, 1, maxActions+2)
}

func TestAStepThatWritesManyModulesIsFollowedOnce(t *testing.T) {
	const modules = 5000 // Their square is above maxHops.
	g := newGraph()
	unpacker, bundler := g.start(0, "tar xf source.tar"), g.start(0, "node tsc")
	g.Steps[unpacker].Reads = []buildlog.FileID{g.carrier("source.tar")}
	for range modules {
		g.Steps[bundler].Reads = append(g.Steps[bundler].Reads, g.add(buildlog.File{Writers: []buildlog.StepID{unpacker}}))
	}
	for range modules {
		module := g.add(buildlog.File{Writers: []buildlog.StepID{bundler}, Content: buildlog.Content{Calls: true}})
		g.Packed = append(g.Packed, buildlog.Packed{File: module, Path: "a.js", Head: []byte("f()")})
	}
	actions, err := Actions(g.Record)
	require.NoError(t, err)
	require.Len(t, actions, 1)
	assert.Equal(t, "source.tar", actions[0].Carrier)
}

func TestAJobServerIsNoSource(t *testing.T) {
	for want, writers := range map[int][]buildlog.StepID{0: {1, 2}, 1: {1}} {
		g := newGraph()
		g.start(0, "cargo build")
		compiler := g.start(0, "rustc main.rs")
		g.Steps[compiler].Reads = []buildlog.FileID{g.add(buildlog.File{Origin: buildlog.Pipe, Writers: writers})}
		code := buildlog.Content{Pieces: []buildlog.Piece{{Code: 1}}}
		g.Packed = []buildlog.Packed{{File: g.add(buildlog.File{Writers: []buildlog.StepID{compiler}, Content: code})}}
		actions, err := Actions(g.Record)
		require.NoError(t, err)
		assert.Len(t, actions, want)
	}
}

func BenchmarkLimitChains(b *testing.B) {
	for b.Loop() {
		tangled(b, maxVisits, maxHops/maxVisits)
	}
}
