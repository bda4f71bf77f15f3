package buildflow

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"lilygate/internal/digest"
	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
)

func TestAChangedCarrierIsGraveOnlyIfItIsCodeOrBringsAGain(t *testing.T) {
	for want, lineages := range map[[2]int][]report.Lineage{
		{0, 1}: {{Act: report.CompilesHidden}, {Act: report.EmbedsTestData}, {Act: report.ShipsPrebuilt}, {Act: report.ShipsMinified}},
		{1, 0}: {{Act: report.LinksObject}, {Act: report.RunsScript}, {Act: report.CompilesHidden, Gains: []string{"is now setuid"}}},
	} {
		for _, l := range lineages {
			older, newer := Action{Lineage: l}, Action{Lineage: l}
			older.Carrier, older.CarrierSHA256, newer.Carrier, newer.CarrierSHA256 = "table-1.0.gz", "a", "table-1.1.gz", "b"
			grave, lesser := News([]Action{older}, []Action{newer})
			assert.Equal(t, want, [2]int{len(grave), len(lesser)}, l.Act)
		}
	}
}

func TestANewSourceIsHeldOnlyForWhatNoHonestOneNeeds(t *testing.T) {
	for _, c := range []struct {
		action Action
		act    report.Act
		want   string
	}{
		{Action{}, report.RunsScript, "finding"},
		{Action{Unpacks: true}, report.RunsScript, "note"},
		{Action{}, report.Repacks, "finding"},
		{Action{Concealed: true}, report.CompilesHidden, "finding"},
		{Action{}, report.CompilesHidden, "note"},
		{Action{Concealed: true}, report.LinksObject, "finding"},
		{Action{Concealed: true, Usual: true}, report.LinksObject, "note"},
		{Action{}, report.LinksObject, "note"},
		{Action{}, report.ShipsPrebuilt, "note"},
		{Action{}, report.ShipsMinified, "note"},
		{Action{Concealed: true}, report.EmbedsTestData, "note"},
	} {
		c.action.Act, c.action.Carrier = c.act, "carrier"
		assert.Equal(t, c.want, outcomeOf(Alone([]Action{c.action})), c)
	}
}

func TestAFixtureOfOldsExcusesNoOtherUseOfIt(t *testing.T) {
	newer := Action{Lineage: report.Lineage{Act: report.ShipsPrebuilt, Carrier: "tests/a.pyc", CarrierSHA256: "a"}}
	older := newer
	older.Usual = true
	assert.Equal(t, "finding", outcomeOf(News([]Action{older}, []Action{older, newer})))
}

func TestOneMoreCarrierOfAHabitIsOnlyAChangedOne(t *testing.T) {
	action := func(program, carrier string) Action {
		return Action{Programs: program, Lineage: report.Lineage{Act: report.EmbedsTestData, Carrier: carrier, CarrierSHA256: digest.Of([]byte(carrier))}}
	}
	older := []Action{action("xxd", "tests/a"), action("xxd", "tests/b"), action("xxd", "tests/c")}
	grave, lesser := News(older, []Action{action("xxd", "tests/d"), action("tr", "tests/e"), action("xxd", "tests/files/f")})
	assert.Len(t, grave, 2)
	assert.Len(t, lesser, 1)
	grave, _ = News(older[1:], []Action{action("xxd", "tests/d")})
	assert.Len(t, grave, 1)
}

func TestANewCarrierIsToldOnceWhateverOldDid(t *testing.T) {
	actions := rapid.SliceOf(rapid.Custom(func(t *rapid.T) Action {
		return Action{Lineage: report.Lineage{Act: rapid.SampledFrom(report.Acts).Draw(t, "act"), Carrier: rapid.StringMatching(`[ab]?`).Draw(t, "carrier"), CarrierSHA256: "old"}}
	}))
	rapid.Check(t, func(t *rapid.T) {
		older, added := actions.Draw(t, "older"), actions.Draw(t, "added")
		for i := range added {
			added[i].Carrier, added[i].CarrierSHA256 = "new", "new"
		}
		grave, lesser := News(older, append(added, older...))
		assert.Len(t, grave, min(len(added), 1))
		assert.Empty(t, lesser)
	})
}

func TestLinesShareRareWordsWithTheChain(t *testing.T) {
	names, decodes := change.Line{File: "m4/a.m4", Number: 1}, change.Line{File: "m4/a.m4", Number: 2}
	changed := map[change.Line]string{names: "data=$srcdir/tests/bad.xz", decodes: "xz -d <$data | tail -c 99"}
	for i := range 100 {
		changed[change.Line{File: "Makefile.am", Number: i + 1}] = "gcc -c other.c"
	}
	l := report.Lineage{Carrier: "tests/bad.xz", Command: "xz -d", Chain: []report.Link{{Command: "xz -d"}, {Command: "tail -c 99"}, {Command: "gcc x.o"}}}
	assert.ElementsMatch(t, []change.Line{names, decodes}, Lines(Action{Lineage: l}, changed))
}
