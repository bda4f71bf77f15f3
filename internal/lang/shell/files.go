package shell

import (
	"path"
	"slices"
	"strings"

	"lilygate/internal/model/capability"
)

// places returns the absolute paths that a name can stand for, the plainest first. What is not known may be empty.
func (r *reader) places(name string) (places values) {
	r.work += 16 * len(name)
	if strings.HasPrefix(name, "/") || strings.HasPrefix(name, unknown) {
		places = values{path.Clean(name)}
	} else {
		places = r.get("PWD").each(func(dir string) string { return path.Join(dir, name) })
	}
	for _, place := range places {
		if rest, isBelow := strings.CutPrefix(place, unknown+"/."); isBelow && strings.HasPrefix(name, unknown) {
			places = append(places, home+"/."+rest)
		}
		if emptied := path.Clean(strings.ReplaceAll(place, unknown, "")); isNamed(emptied) && emptied != place {
			places = append(places, emptied)
		}
		if !strings.ContainsAny(place, "*?[") {
			continue
		}
		for _, example := range table.Files.Examples {
			if matches, _ := path.Match(place, example); matches && strings.Trim(path.Base(place), "*") != "" {
				places = append(places, example)
			}
		}
	}
	return places
}

// isNamed reports whether a path means the same below any root. "$dir/bin/x" is most often not in /bin.
func isNamed(place string) bool {
	return strings.HasPrefix(place, "/") && (capability.GrantsAccess(place) || socket.MatchString(place) ||
		strings.HasPrefix(place, "/etc/") && capability.SecretIn(place) != "")
}

// first returns the first of a name's places that passes a test, or "".
func (r *reader) first(name string, test func(string) bool) string {
	places := r.places(name)
	if i := slices.IndexFunc(places, func(place string) bool { return place[0] == '/' && test(place) }); i >= 0 {
		return places[i]
	}
	return ""
}

func (r *reader) reads(via, name string) {
	if strings.ContainsAny(name, blanks) || !strings.Contains(name, "/") && r.variables["PWD"] == nil {
		return
	}
	if place := r.first(name, func(place string) bool { return capability.SecretIn(place) != "" }); place != "" {
		r.use(capability.Secret, via, place)
	}
}

func (r *reader) writes(via, name string) {
	if originOf(name) == decoded {
		r.use(capability.Unresolved, via, name)
	}
	if place := r.first(name, table.Files.Disks.MatchString); place != "" {
		r.use(capability.Destroy, via, place)
	} else if place := r.first(name, isSensitive); place != "" {
		r.use(capability.SystemWrite, via, place)
	}
}

func (r *reader) removes(via, name string) {
	if place := r.first(name, func(place string) bool { return table.Files.Trees.MatchString(place) || isSensitive(place) }); place != "" {
		r.use(capability.Destroy, via, place)
	}
}

func isSensitive(place string) bool {
	return capability.GrantsAccess(place) || capability.IsRunBySystem(place)
}
