package buildflow

import (
	"cmp"
	"path"
	"regexp"
	"slices"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
)

// identity is what makes two deeds the same one.
type identity struct {
	act                      report.Act
	carrier, programs, where string
}

var numbers = regexp.MustCompile(`\d+(\.\d+)+`)

// identity leaves out versions, which are part of many names.
func (d Deed) identity() identity {
	id := identity{act: d.Act, carrier: numbers.ReplaceAllString(d.Carrier, "0"), where: d.Peer}
	if d.Carrier == "" {
		id.programs = numbers.ReplaceAllString(d.Programs, "0")
	}
	return id
}

// habitual is on how many carriers of one folder OLD must do a deed, for one more to count as a changed one.
const habitual = 3

func (d Deed) habit() identity {
	return identity{act: d.Act, carrier: path.Dir(d.identity().carrier), programs: numbers.ReplaceAllString(d.Programs, "0")}
}

// News returns the deeds of NEW that are not OLD's too, one for each carrier and the
// gravest first. The lesser ones only do with other content what OLD did, as
// happens in each release of a package that keeps a source compressed, and bring no gain.
func News(older, newer []Deed) (grave, lesser []report.Lineage) {
	type content struct {
		act    report.Act
		digest digest.Digest
	}
	known, same := map[identity]bool{}, map[content]bool{}
	habits := map[identity]int{}
	for _, d := range older {
		if d.Carrier != "" && !known[d.identity()] {
			habits[d.habit()]++
		}
		known[d.identity()] = true
		if d.Carrier != "" {
			same[content{d.Act, d.CarrierSHA256}] = true
		}
	}
	told := map[identity]bool{}
	for _, d := range slices.SortedStableFunc(slices.Values(newer), byAlarm) {
		id := d.identity()
		d.Changed = known[id] || d.Carrier != "" && habits[d.habit()] >= habitual
		if same[content{d.Act, d.CarrierSHA256}] || d.Changed && d.Carrier == "" {
			continue
		}
		isGrave := !d.Changed || !d.Unpacks && (d.Act == report.LinksObject || d.Act == report.RunsScript || d.Gains != nil)
		if d.Carrier != "" && isGrave {
			id.act = ""
		}
		if told[id] {
			continue
		}
		told[id] = true
		if isGrave {
			grave = append(grave, d.Lineage)
		} else {
			lesser = append(lesser, d.Lineage)
		}
	}
	return grave, lesser
}

// byAlarm prefers, of one kind, the deed whose shipped file gains most, and then the one that has the shortest way to show.
func byAlarm(a, b Deed) int {
	return cmp.Or(slices.Index(report.Acts, a.Act)-slices.Index(report.Acts, b.Act), len(b.Gains)-len(a.Gains), len(a.Chain)-len(b.Chain))
}
