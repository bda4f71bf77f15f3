package buildflow

import (
	"cmp"
	"path"
	"regexp"
	"slices"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
)

// identity is what makes two actions the same one.
type identity struct {
	act                      report.Act
	carrier, programs, where string
	usual                    bool
}

var numbers = regexp.MustCompile(`\d+(\.\d+)+|\b[0-9a-f]{8,}\b`)

// identity leaves out versions and hashes, which are part of many names.
func (d Action) identity() identity {
	id := identity{act: d.Act, carrier: numbers.ReplaceAllString(d.Carrier, "0"), where: d.Peer, usual: d.Usual}
	if d.Carrier == "" {
		id.programs = numbers.ReplaceAllString(d.Programs, "0")
	}
	return id
}

// habitual is on how many carriers of one folder OLD must do an action, for one more to count as a changed one.
const habitual = 3

func (d Action) habit() identity {
	id := d.identity()
	id.carrier, id.programs = path.Dir(id.carrier), numbers.ReplaceAllString(d.Programs, "0")
	return id
}

// News returns the actions of NEW that are not OLD's too, one for each carrier and the
// gravest first. The lesser ones are usual, or only do with other content what OLD did, as
// happens in each release of a package that keeps a source compressed, and bring no gain.
func News(older, newer []Action) (grave, lesser []Action) {
	type content struct {
		act    report.Act
		digest digest.Digest
		usual  bool
	}
	known, same := map[identity]bool{}, map[content]bool{}
	habits := map[identity]int{}
	for _, d := range older {
		if d.Carrier != "" && !known[d.identity()] {
			habits[d.habit()]++
		}
		known[d.identity()] = true
		if d.Carrier != "" {
			same[content{d.Act, d.CarrierSHA256, d.Usual}] = true
		}
	}
	told := map[identity]bool{}
	for _, d := range slices.SortedStableFunc(slices.Values(newer), byAlarm) {
		id := d.identity()
		d.Changed = known[id] || d.Carrier != "" && habits[d.habit()] >= habitual
		if same[content{d.Act, d.CarrierSHA256, d.Usual}] || d.Changed && d.Carrier == "" {
			continue
		}
		isGrave := d.isGrave()
		if d.Carrier != "" && isGrave {
			id.act = ""
		}
		if told[id] {
			continue
		}
		told[id] = true
		if isGrave {
			grave = append(grave, d)
		} else {
			lesser = append(lesser, d)
		}
	}
	return grave, lesser
}

func (d Action) isGrave() bool {
	actsAtOnce := d.Act == report.LinksObject || d.Act == report.RunsScript || d.Gains != nil
	return !d.Usual && (!d.Changed || actsAtOnce && !d.Unpacks)
}

// Alone is [News] for a source with no earlier version, whose habits are unknown. The grave actions are
// those that no honest package needs. Some need to ship a prebuilt file, or to unpack a tarball.
func Alone(actions []Action) (grave, lesser []Action) {
	actions = slices.Clone(actions)
	for i, d := range actions {
		actions[i].Usual = d.Usual || !d.isNeedless()
	}
	grave, lesser = News(nil, actions)
	return grave, slices.DeleteFunc(lesser, func(l Action) bool {
		return l.Carrier != "" && slices.ContainsFunc(grave, func(g Action) bool { return g.Carrier == l.Carrier })
	})
}

func (d Action) isNeedless() bool {
	switch d.Act {
	case report.ReachesOut, report.Repacks:
		return true
	case report.RunsScript:
		return !d.Unpacks
	case report.EmbedsTestData, report.CompilesPipe:
		return false
	default:
		return d.Concealed
	}
}

// byAlarm prefers, of one kind, the action whose shipped file gains most, and then the one that has the shortest way to show.
func byAlarm(a, b Action) int {
	return cmp.Or(slices.Index(report.Acts, a.Act)-slices.Index(report.Acts, b.Act), len(b.Gains)-len(a.Gains), len(a.Chain)-len(b.Chain))
}
