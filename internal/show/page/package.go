package page

import (
	"cmp"
	"slices"
	"time"

	"lilygate/internal/debian/source"
	"lilygate/internal/model/corpus"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
)

// Package is all that is known of one source.
type Package struct {
	*review.Dossier
	Gate    []gate.Ruling  `json:"gate"`
	Corpora []corpus.Label `json:"corpora"`
	// Waivers holds those that are in force.
	Waivers  []review.Decision         `json:"waivers"`
	Listings map[string]review.Listing `json:"-"`
	Draft    Draft                     `json:"-"`
}

func (Package) file() string { return "package.html" }

// Newest lists the releases, the highest version first.
func (p Package) Newest() []review.Release {
	return slices.SortedFunc(slices.Values(p.Releases), func(a, b review.Release) int {
		return cmp.Or(source.Compare(b.Version, a.Version), b.Vettings[0].Filed.Compare(a.Vettings[0].Filed))
	})
}

// Expeditable reports whether urgency would lift a ruling.
func (Package) Expeditable(r gate.Ruling) bool {
	return r.Held && r.Ground.LacksVerdict()
}

// Stranded reports whether the draft has a reason, and its form is no longer on the page.
func (p Package) Stranded() bool {
	expeditable := func(r gate.Ruling) bool {
		return p.Expeditable(r) && p.Draft.Chose("release", string(r.Release), false)
	}
	withdrawable := func(w review.Decision) bool {
		return p.Draft.Chose("report", w.Report, false) && p.Draft.Chose("waiver", p.Choice(w), false)
	}
	return p.Draft.Reason() != "" && !slices.ContainsFunc(p.Gate, expeditable) && !slices.ContainsFunc(p.Waivers, withdrawable)
}

// Choice names a waiver as a form does: by the number of its finding in its report, and its function.
func (p Package) Choice(waiver review.Decision) string {
	return Finding{Number: p.number(waiver)}.Choice(waiver.Function())
}

func (p Package) number(waiver review.Decision) int {
	_, v, _ := p.Find(waiver.Report)
	return 1 + slices.Index(v.Findings, waiver.Findings[0])
}

// Waived is the sentence of the finding for which a waiver was given.
func (p Package) Waived(waiver review.Decision) string {
	if sentences, number := p.Listings[waiver.Report].Sentences, p.number(waiver); 0 < number && number <= len(sentences) {
		return sentences[number-1]
	}
	return "The finding " + waiver.Findings[0].Short() + "."
}

// Growth is one release's corpora together.
type Growth struct {
	Version     string
	Inputs, Top int
	Fuzzed      time.Duration
	Accepted    bool
}

// Growth lists the corpora, the lowest version first.
func (p Package) Growth() (rows []Growth) {
	labels := slices.SortedFunc(slices.Values(p.Corpora), func(a, b corpus.Label) int {
		return cmp.Or(source.Compare(a.Version, b.Version), cmp.Compare(a.Digest, b.Digest))
	})
	top := 1
	for i, l := range labels {
		if i == 0 || l.Digest != labels[i-1].Digest {
			rows = append(rows, Growth{Version: l.Version})
		}
		row := &rows[len(rows)-1]
		row.Inputs, row.Fuzzed, row.Accepted = row.Inputs+l.Inputs, row.Fuzzed+l.Fuzzed, row.Accepted || l.Accepted
		top = max(top, row.Inputs)
	}
	for i := range rows {
		rows[i].Top = top
	}
	return rows
}
