package gate

import (
	"fmt"
	"strings"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
)

// Migration is a release that has reached a shipped suite, with what was known of it then.
type Migration struct {
	// At is when a poll first found it there.
	At      time.Time     `json:"at"`
	Source  string        `json:"source"`
	Version string        `json:"version"`
	Release digest.Digest `json:"release"`
	Route   string        `json:"route"`
	// Rebuild says that only binary packages migrated.
	Rebuild bool   `json:"rebuild,omitempty"`
	Ground  Ground `json:"ground"`
	// Held says that it migrated against the gate's ruling.
	Held        bool        `json:"held,omitempty"`
	Examination Examination `json:"examination"`
	// The rest is of its most thorough report, if it has any. It outlasts that report.
	Report   string         `json:"report,omitempty"`
	Depth    report.Depth   `json:"depth,omitempty"`
	Examined *ledger.Counts `json:"examined,omitempty"`
	Ledger   digest.Digest  `json:"ledger,omitempty"`
}

// Examination says how far a whole release was examined.
type Examination string

const (
	// Run is of a campaign that left no gap, and ran or forced some of the change.
	Run Examination = "run"
	// Screened is of any other report that left no gap.
	Screened Examination = "screened"
	// Unexamined is of a release with no report, or with a gap or a failed step in each.
	Unexamined Examination = "unexamined"
)

// Examinations lists them, the most thorough first.
func Examinations() []Examination {
	return []Examination{Run, Screened, Unexamined}
}

// Migrated returns the record of a release that has shipped under a ruling. It has yet to be given its report.
func Migrated(r Ruling, release review.Release, now time.Time) Migration {
	m := Migration{
		At: now.UTC(), Source: r.Source, Version: r.Version, Release: r.Release, Route: r.Route(), Rebuild: r.Rebuild,
		Ground: r.Ground, Held: r.Held && r.Ground != Unseen, Examination: Unexamined, Report: r.Report,
	}
	for _, isScreen := range []bool{true, false} {
		v, found := release.Latest(func(v review.Vetting) bool {
			isWhole := v.Verdict.Passed() || v.Verdict == report.Suspicious && !v.Partial && !v.Gaps
			return isWhole && v.Screen == isScreen
		})
		if found {
			m.Report, m.Examination = v.Report, Screened
		}
	}
	return m
}

// Take fills in what the migration's report says.
func (m *Migration) Take(r report.Report) {
	m.Depth, m.Examined = r.Depth, r.Examined
	if r.Ledger != nil {
		m.Ledger = r.Ledger.SHA256
	}
	hasRun := r.Examined == nil || r.Examined.Ran+r.Examined.Forced > 0 // Before ledgers, a pass always had.
	if m.Examination == Screened && r.Depth == report.Full && hasRun {
		m.Examination = Run
	}
}

// Period is a span of time. A zero end is open.
type Period struct {
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// Account sums up the migrations of a period.
type Account struct {
	Period
	Total         int                 `json:"total"`
	ByExamination map[Examination]int `json:"by_examination"`
	ByGround      map[Ground]int      `json:"by_ground"`
	// Migrations holds the latest of them, the newest first.
	Migrations []Migration `json:"migrations"`
}

// NewAccount returns one with nothing in it.
func NewAccount(period Period) Account {
	return Account{
		Period: period, ByExamination: map[Examination]int{Run: 0, Screened: 0, Unexamined: 0},
		ByGround: map[Ground]int{}, Migrations: []Migration{},
	}
}

// Add counts a migration, and lists it unless there are so many already.
func (a *Account) Add(m Migration, limit int) {
	a.Total++
	a.ByExamination[m.Examination]++
	a.ByGround[m.Ground]++
	if len(a.Migrations) < limit {
		a.Migrations = append(a.Migrations, m)
	}
}

// Percent returns the share of the migrations that had one kind of examination.
func (a Account) Percent(e Examination) float64 {
	return 100 * float64(a.ByExamination[e]) / float64(max(1, a.Total))
}

// Sentence gives the shares in words.
func (a Account) Sentence() string {
	if a.Total == 0 {
		return "No migration is recorded in that period."
	}
	shares := make([]string, 0, len(a.ByExamination))
	for _, e := range Examinations() {
		shares = append(shares, fmt.Sprintf("%s %s (%.1f%%)", report.Count(a.ByExamination[e]), e, a.Percent(e)))
	}
	return report.Counted(a.Total, "migration") + ": " + strings.Join(shares, ", ") + "."
}

// Reason is the ground, with what else a reader must know.
func (m Migration) Reason() string {
	reason := string(m.Ground)
	if m.Rebuild {
		reason += ", binaries only"
	}
	if m.Held {
		reason += ", shipped while held"
	}
	return reason
}
