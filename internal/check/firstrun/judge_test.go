package firstrun

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

func sightingOf(on occasion, file, does string, at level) sighting {
	return sighting{Act: act{Does: does, Level: at}, Probe: probe{Occasion: on, Path: file}}
}

func TestWhatIsHeld(t *testing.T) {
	older := []probe{{Occasion: onStart, Path: "/bin/tool-1.9"}}
	for name, c := range map[string]struct {
		first       bool
		before, now sighting
		held        bool
	}{
		"a new module's program":          {now: sightingOf(onLoad, "/a.pm", "x", grave), held: true},
		"the same in a new source":        {now: sightingOf(onLoad, "/a.pm", "x", grave), first: true},
		"a new source's shell":            {now: sightingOf(onLoad, "/a.so", "x", startling), first: true, held: true},
		"a program that was renamed":      {now: sightingOf(onStart, "/usr/bin/tool-2.0", "x", grave), held: true},
		"a new program":                   {now: sightingOf(onStart, "/usr/bin/other", "x", grave)},
		"a daemon that listens":           {now: sightingOf(onHook, "/a.service", "x", startling)},
		"a cron job that downloads":       {now: sightingOf(onHook, "/cron", "x", hostile), held: true},
		"what has moved between files":    {before: sightingOf(onStart, "/a", "x", hostile), now: sightingOf(onLoad, "/b", "x", hostile)},
		"what only a test did":            {before: sightingOf(onTest, "/a", "x", hostile), now: sightingOf(onLoad, "/b", "x", hostile), held: true},
		"more than a query of a program":  {before: sightingOf(onLoad, "/a", "x", usual), now: sightingOf(onLoad, "/a", "x", grave), held: true},
		"a test among other dependencies": {now: sightingOf(onTest, "/a", "x", startling)},
	} {
		s := newStandard(older, c.first)
		s.allow(outcome{Sightings: []sighting{c.before}})
		held, _ := s.news([]sighting{c.now})
		assert.Equal(t, c.held, len(held) > 0, name)
	}
}

func TestNoCrowdOfActsHidesAHostileOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var crowd []sighting
		for range random.IntN(50) {
			crowd = append(crowd, sightingOf(occasion(random.IntN(4)), fmt.Sprint(random.IntN(3)), fmt.Sprint(random.IntN(5)), level(random.IntN(3))))
		}
		s := newStandard(nil, random.IntN(2) == 0)
		s.allow(outcome{Sightings: crowd})
		held, noted := s.news(crowd)
		assert.Empty(t, append(held, noted...), "what OLD does is no news")

		planted := sightingOf(occasion(random.IntN(4)), "0", fmt.Sprint(random.IntN(5)), hostile)
		held, _ = s.news(append(crowd, planted))
		assert.Equal(t, []sighting{planted}, held)
	}
}

func TestWhatOutlasts(t *testing.T) {
	module, program, hook := probe{Path: "/a.py"}, probe{Occasion: onStart, Path: "/a"}, probe{Occasion: onHook, Path: "/a.service"}
	for name, c := range map[string]struct {
		standard *standard
		slow     []stall
		now      stall
		held     bool
	}{
		"a module":                    {newStandard(nil, true), nil, stall{Probe: module, Cut: true}, true},
		"a module that was only slow": {newStandard(nil, false), nil, stall{Probe: module}, false},
		"one that was slow before":    {newStandard(nil, false), []stall{{Probe: module}}, stall{Probe: module, Cut: true}, false},
		"a new program":               {newStandard(nil, false), nil, stall{Probe: program, Cut: true}, true},
		"a new source's program":      {newStandard(nil, true), nil, stall{Probe: program, Cut: true}, false},
		"a new daemon":                {newStandard(nil, false), nil, stall{Probe: hook, Cut: true}, false},
		"a hook that used to end":     {newStandard([]probe{hook}, false), nil, stall{Probe: hook, Cut: true}, true},
	} {
		c.standard.allow(outcome{Stalls: c.slow})
		assert.Equal(t, c.held, len(c.standard.outlasting([]stall{c.now})) > 0, name)
	}
}
