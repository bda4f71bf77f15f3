package gate

import "fmt"

// share makes one source's rulings say what their files do. A file has one entry for a source, so
// it cannot hold one release and pass another, and reprepro's cannot name two versions.
func share(rulings []Ruling, policies []Policy) {
	for spreading := true; spreading; {
		spreading = false
		for i := range rulings {
			holder := -1
			for j, other := range rulings {
				if other.Held && policies[i].sharesFile(policies[j]) {
					holder = j
				}
			}
			if r := &rulings[i]; holder >= 0 && !r.Held {
				r.yield(Shared, "the gate files hold the whole source for %s (%s)", rulings[holder])
				spreading = true
			}
		}
	}
	named := map[string]Ruling{}
	for i, r := range rulings {
		if first, taken := named[policies[i].Filter]; !r.Held && (!taken || goesBefore(r, first)) {
			named[policies[i].Filter] = r
		}
	}
	for i, r := range rulings {
		if filter := policies[i].Filter; filter != "" && !r.Held && r.Version != named[filter].Version {
			rulings[i].yield(Next, "reprepro's filter can name one version, and names %s (%s) until that has shipped", named[filter])
		}
	}
}

func (p Policy) sharesFile(other Policy) bool {
	return p.Filter != "" && p.Filter == other.Filter || p.Hints != "" && p.Hints == other.Hints
}

// goesBefore puts an urgent release first, and then the one that came last: the other has had its chance.
func goesBefore(a, b Ruling) bool {
	if (a.Ground == Expedited) != (b.Ground == Expedited) {
		return a.Ground == Expedited
	}
	return a.Since.After(b.Since)
}

func (r *Ruling) yield(ground Ground, format string, to Ruling) {
	r.Why += ", but " + fmt.Sprintf(format, to.Version, to.Route())
	r.Held, r.Advisory, r.Ground = true, false, ground
}
