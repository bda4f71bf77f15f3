package annotate

import (
	"cmp"
	"regexp"
	"slices"

	"lilygate/internal/model/budget"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
)

// leastKnown orders the statuses by how much they leave to a reviewer.
var leastKnown = []ledger.Status{ledger.Unexamined, ledger.Screened, ledger.Forced, ledger.Ran, ledger.Inert, ""}

// runsAsRoot matches what a source has dpkg or the system run.
var runsAsRoot = regexp.MustCompile(`(^|[/.])(preinst|postinst|prerm|postrm|service|socket|timer|udev|cron\.\w+|pam)(\.in)?$|^DEBIAN/`)

// Weakest returns the status of the lines of which least is known, or "" if the file has none.
func (f File) Weakest() ledger.Status {
	return leastKnown[slices.IndexFunc(leastKnown, func(s ledger.Status) bool { return s == "" || *f.Lines.Of(s) > 0 })]
}

// rank is 0 for the riskiest.
func (f File) rank() int {
	acts := f.Lines.Total() > f.Lines.Inert
	return slices.Index([]bool{
		len(f.Findings) > 0,
		f.Lines.Unexamined > 0,
		f.Noted || len(f.Calls) > 0,
		acts && (runsAsRoot.MatchString(f.Path) || budget.SteersBuild(f.Path)),
		f.Lines.Screened > 0,
		f.How == Binary,
		f.Lines.Forced > 0,
		acts,
		f.How != Removed,
		true,
	}, true)
}

func byRisk(a, b File) int {
	unrun := func(f File) int { return f.Lines.Unexamined + f.Lines.Screened }
	return cmp.Or(a.rank()-b.rank(), slices.Compare(a.Findings, b.Findings), unrun(b)-unrun(a), cmp.Compare(a.Path, b.Path))
}

func (r Row) rank() int {
	switch {
	case r.Finding > 0:
		return -2
	case r.Call != "":
		return -1
	default:
		return slices.Index(leastKnown, r.Status)
	}
}

// riskiest returns the first part that has a file's riskiest row.
func riskiest(parts []Part) (start int) {
	best := len(leastKnown)
	for i, part := range parts {
		for _, row := range slices.Concat(part...) {
			if rank := row.rank(); rank < best {
				start, best = i, rank
			}
		}
	}
	return start
}

func rankShipped(files []ledger.File, findings []report.Finding) []ledger.File {
	blamed := map[string]bool{}
	for _, f := range findings {
		blamed[f.ShippedFile()] = true
	}
	rank := func(f ledger.File) int {
		return slices.Index([]bool{blamed[f.Path], f.Status == ledger.Unexamined, runsAsRoot.MatchString(f.Path), true}, true)
	}
	return slices.SortedStableFunc(slices.Values(files), func(a, b ledger.File) int {
		return cmp.Or(rank(a)-rank(b), slices.Index(leastKnown, a.Status)-slices.Index(leastKnown, b.Status))
	})
}
