package screen

import (
	"path"
	"regexp"

	"lilygate/internal/model/ledger"
	"lilygate/internal/run/manifest"
)

// account lists what changed, and gives each such file its row.
func (s *shipment) account(o *Outcome) {
	for _, b := range s.older {
		o.OldNeeds = append(o.OldNeeds, b.needs...)
	}
	hasProcessor := false
	for _, b := range s.newer {
		o.NewNeeds = append(o.NewNeeds, b.needs...)
		// One processor's files say as much as all of them.
		if older, paired := find(s.older, b.architecture); paired && (b.architecture == "all" || !hasProcessor) {
			hasProcessor = hasProcessor || b.architecture != "all"
			o.Older, o.Newer = append(o.Older, older.files...), append(o.Newer, b.files...)
		}
		if b.architecture != "" {
			o.Architectures = append(o.Architectures, b.architecture)
		}
	}
	// A file is only as examined as it is on the architecture where it is least.
	marks, known := map[manifest.Name]ledger.Mark{}, s.oldForms()
	for _, name := range s.removed {
		marks[name] = ledger.Mark{Status: ledger.Screened, Reason: "is removed"}
	}
	for _, f := range s.changed {
		if f.Unread != "" {
			isHarmless := f.Harmless || !f.Broken && isTestData.MatchString(f.Path)
			marks[f.Name] = ledger.Mark{Status: ledger.Unexamined, Reason: f.Unread, NewForm: s.task.Old != nil && !isHarmless && !known[formOf(f.reading)]}
		} else if marks[f.Name].Status != ledger.Unexamined {
			marks[f.Name] = ledger.Mark{Status: ledger.Screened}
		}
	}
	for name, mark := range marks {
		o.Changed = append(o.Changed, ledger.Name(name))
		o.Rows.MarkFile(name.Package, name.Path, mark)
	}
}

// isTestData matches where a file in another language is only there to be read, or copied.
var isTestData = regexp.MustCompile(`^/usr/share/(doc/|(gocode|cargo/registry)/.*/(testdata|tests?|examples?|benches)/)`)

var numbers = regexp.MustCompile(`[-.]?\d[\d.]*`)

// formOf names what keeps a file from being read. One that is broken, or past a limit, excuses no other.
func formOf(r reading) string {
	if r.Broken {
		return numbers.ReplaceAllString(path.Base(r.Code.Path), "")
	}
	return "in " + string(r.Language)
}

func (s *shipment) oldForms() map[string]bool {
	forms := map[string]bool{}
	for _, b := range s.older {
		for _, e := range b.files {
			if r := b.readings[keyOf(e)]; r.Unread != "" {
				forms[formOf(r)] = true
			}
		}
	}
	return forms
}
