package scout

import (
	"maps"
	"slices"

	"lilygate/internal/lang"
	"lilygate/internal/lang/syntax"
	"lilygate/internal/model/change"
)

const (
	// maxCalls is how many functions one harness calls, and maxCallers how many of them stand for one changed function.
	maxCalls, maxCallers = 16, 4
	// maxClimb is through how many calls a changed function may be reached, and maxClimbed through how many functions.
	maxClimb, maxClimbed = 5, 64
	// maxClimbs is for how many changed functions that is looked into.
	maxClimbs = 200
)

// entry is a call of one of OLD's functions.
type entry struct {
	file, name, call string
}

// entries holds the ways into the changed functions.
type entries struct {
	calls []entry
	// bodies has the lines of those functions, and of the ones on the way.
	bodies map[string][]change.Range
	// lacking says that there is no way into one of them.
	lacking bool
}

type declaration struct {
	file string
	*syntax.Declared
}

// entriesOf calls each changed function, and some that lead to it by its name. Both versions must take the call, or
// whatever NEW did would be news.
func entriesOf(f lang.Fuzzer, c change.Change, older, newer map[string]syntax.Outline) entries {
	var changed []declaration
	users := map[string][]declaration{}
	for _, file := range slices.Sorted(maps.Keys(newer)) {
		for i := range newer[file].Functions {
			d := declaration{file, &newer[file].Functions[i]}
			for _, name := range d.Uses {
				users[name] = append(users[name], d)
			}
			if slices.ContainsFunc(c.Ranges[file], func(r change.Range) bool { return r.First <= d.Last && r.Last >= d.First }) {
				changed = append(changed, d)
			}
		}
	}
	found := entries{bodies: map[string][]change.Range{}}
	for _, start := range changed[:min(len(changed), maxClimbs)] {
		callOf := func(d declaration) string { return sharedCall(f, d, older[d.file].Functions, newer[d.file].Functions) }
		ways := slices.DeleteFunc(callersOf(start, users), func(d declaration) bool { return callOf(d) == "" })
		// The nearest have least in the way. The farthest are likeliest to need nothing but text.
		if len(ways) > maxCallers {
			ways = slices.Concat(ways[:maxCallers/2], ways[len(ways)-maxCallers/2:])
		}
		for _, d := range ways {
			found.add(d, callOf(d))
		}
		found.add(start, "")
		found.lacking = found.lacking || len(ways) == 0
	}
	for _, ranges := range found.bodies {
		slices.SortFunc(ranges, func(a, b change.Range) int { return a.First - b.First })
	}
	return found
}

// callersOf returns a function and those that may lead to it, the nearest first.
func callersOf(start declaration, users map[string][]declaration) []declaration {
	all, climbed := []declaration{start}, map[declaration]int{start: 0}
	for i := 0; i < len(all) && climbed[all[i]] < maxClimb; i++ {
		for _, user := range users[all[i].Name] {
			if _, seen := climbed[user]; !seen && len(all) < maxClimbed {
				all, climbed[user] = append(all, user), climbed[all[i]]+1
			}
		}
	}
	return all
}

func sharedCall(f lang.Fuzzer, d declaration, older, newer []syntax.Declared) string {
	call := f.Call(*d.Declared, newer)
	if !slices.ContainsFunc(older, func(old syntax.Declared) bool { return old.Name == d.Name && f.Call(old, older) == call }) {
		return ""
	}
	return call
}

func (e *entries) add(d declaration, call string) {
	// Python runs a function's first line as it defines it.
	if body := (change.Range{First: min(d.First+1, d.Last), Last: d.Last}); !slices.Contains(e.bodies[d.file], body) {
		e.bodies[d.file] = append(e.bodies[d.file], body)
	}
	if one := (entry{d.file, d.Name, call}); call != "" && !slices.Contains(e.calls, one) {
		e.calls = append(e.calls, one)
	}
}
