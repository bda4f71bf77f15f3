package page

import (
	"cmp"
	"maps"
	"slices"

	"lilygate/internal/model/ledger"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
)

// Migrations is what has shipped in a period.
type Migrations struct {
	gate.Account
	// From and To are the period's ends as they were typed.
	From, To string
	// Listings holds those of the migrations' reports that are still kept.
	Listings map[string]review.Listing
}

func (Migrations) file() string { return "migrations.html" }

// Counts gives the migrations in a ledger's terms, for its bar.
func (m Migrations) Counts() ledger.Counts {
	return ledger.Counts{Ran: m.ByExamination[gate.Run], Screened: m.ByExamination[gate.Screened], Unexamined: m.ByExamination[gate.Unexamined]}
}

// Examinations lists them, the most thorough first.
func (Migrations) Examinations() []gate.Examination { return gate.Examinations() }

// Pattern is the status whose colour and pattern an examination has.
func (Migrations) Pattern(e gate.Examination) ledger.Status {
	return cmp.Or(map[gate.Examination]ledger.Status{gate.Run: ledger.Ran, gate.Screened: ledger.Screened}[e], ledger.Unexamined)
}

// Grounds lists those that occur, the commonest first.
func (m Migrations) Grounds() []gate.Ground {
	return slices.SortedFunc(maps.Keys(m.ByGround), func(a, b gate.Ground) int { return cmp.Or(m.ByGround[b]-m.ByGround[a], cmp.Compare(a, b)) })
}

// Meaning explains the ground on which a release shipped.
func (Migrations) Meaning(g gate.Ground) string {
	return map[gate.Ground]string{
		gate.Passed: "nothing was found", gate.Accepted: "a reviewer accepted it", gate.Waived: "its findings were waived",
		gate.Expedited: "a reviewer let it through as urgent", gate.Unvetted: "not all of it could be vetted",
		gate.Overdue: "its campaign took too long", gate.Exempt: "its watch does not vet new revisions",
		gate.Backlog: "it was waiting before its watch began", gate.Unwatched: "no watch covered it", gate.Unseen: "it was never seen waiting",
		gate.Rejected: "a reviewer had rejected it", gate.Suspicious: "it had an unanswered finding", gate.Waiting: "it had no verdict yet",
		gate.Regression: "it could not be vetted, though its package could before", gate.Failed: "it could not be vetted",
		gate.Outage: "an outage kept it from being vetted", gate.Shared: "it was held with another upload", gate.Next: "it was waiting its turn",
	}[g]
}
