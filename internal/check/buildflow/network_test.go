package buildflow

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/model/change"
	"lilygate/internal/run/buildlog"
)

func (g *graph) start(parent buildlog.StepID, command string) buildlog.StepID {
	args := strings.Fields(command)
	g.Steps = append(g.Steps, buildlog.Step{Parent: parent, Program: args[0], Args: args})
	return buildlog.StepID(len(g.Steps) - 1)
}

func outcomeOf(grave, lesser []Action) string {
	return strings.Repeat("finding", len(grave)) + strings.Repeat("note", len(lesser))
}

// The records are made up, so no address is tried.
func TestWhoMayTryTheNetwork(t *testing.T) {
	const tests, rules = "perl /usr/bin/dh_auto_test", "make -f debian/rules build"
	for _, c := range []struct {
		parent, command, peer string
		intoShell             bool
		want                  string
	}{
		{rules, "wget x", "192.0.2.1:53", false, "finding"},
		{rules, "python3 setup.py build", "192.0.2.1:443", false, "finding"},
		{rules, "hostname -f", "192.0.2.1:53", false, ""},
		{rules, "python3 -m sphinx doc html", "192.0.2.1:53", false, "note"},
		{rules, "xsltproc manual.xml", "192.0.2.1:53", false, "note"},
		{rules, "python3 /usr/bin/sphinx-build doc html", "192.0.2.1:443", false, "finding"},
		{rules, "python3 ./sphinx-build", "192.0.2.1:53", false, "finding"},
		{rules, "python3 -m pytest", "192.0.2.1:53", false, ""},
		{"ruby3.3 /usr/bin/gem2deb-test-runner", "ruby3.3 -S rake", "192.0.2.1:53", false, ""},
		{tests, "perl t/online.t", "192.0.2.1:53", false, ""},
		{tests, "perl t/online.t", "192.0.2.1:80", false, "note"},
		{tests, "perl t/timeout.t", "10.0.0.1:8080", false, "note"},
		{tests, "perl t/shm.t", "192.0.2.1:6667", false, "finding"},
		{tests, "wget -O - x", "192.0.2.1:53", true, "finding"},
	} {
		g := newGraph()
		parent := g.start(0, c.parent)
		step := g.start(parent, c.command)
		g.Steps[step].Peers = []string{c.peer}
		if c.intoShell {
			shell := g.start(parent, "sh")
			g.Steps[shell].Stdin = g.add(buildlog.File{Origin: buildlog.Pipe, Writers: []buildlog.StepID{step}})
		}
		actions, err := Actions(g.Record)
		require.NoError(t, err)
		assert.Equal(t, c.want, outcomeOf(News(nil, actions)), c)
		assert.Equal(t, c.want, outcomeOf(Alone(actions)), c)
		assert.Empty(t, outcomeOf(News(actions, actions)), c)
	}
}

func TestTheNearestChangedAuthorShowsItsCall(t *testing.T) {
	call := change.Line{File: "t-shm.c", Number: 2}
	changed := map[change.Line]string{
		{File: "t-shm.c", Number: 1}: "int s = 0;", call: "connect(s, &peer, 16);", {File: "configure", Number: 1}: "curl http://x",
	}
	assert.Equal(t, []change.Line{call}, Lines(Action{Authors: []string{"same.h", "t-shm.c", "configure"}}, changed))
	changed[change.Line{File: "main.c", Number: 1}] = `#include "t-shm.c"`
	assert.Equal(t, []change.Line{call}, Lines(Action{Authors: []string{"main.c", "t-shm.c"}}, changed), "a nearer file only includes it")
}
