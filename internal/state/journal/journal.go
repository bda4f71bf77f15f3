// Package journal owns the daemon's log: its destinations, and the messages that
// scripts may rely on. Under systemd, each field of an event is a field of the
// journal, in upper case.
package journal

import (
	"os"
	"strings"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/coreos/go-systemd/v22/journal"
	"github.com/rs/zerolog"
	"github.com/rs/zerolog/journald"
	"golang.org/x/term"

	"lilygate/internal/model/report"
)

// Format is a destination for the log.
type Format string

const (
	// Auto is Native under systemd, Text on a terminal, and JSON elsewhere.
	Auto Format = "auto"
	// Native speaks journald's own protocol.
	Native Format = "journal"
	// Text writes lines for a person to standard error.
	Text Format = "text"
	// JSON writes an object a line to standard error.
	JSON Format = "json"
)

// Fields of events. None is called "priority", which journald has taken.
const (
	Source   = "source"
	Version  = "version"
	Campaign = "campaign"
	Stage    = "stage"
	Verdict  = "verdict"
	Report   = "report"
	Suite    = "suite"
	Caller   = "caller_user"
	Decision = "decision"
	Worker   = "worker"

	messageID = "message_id"
)

// New returns a logger.
func New(format Format) zerolog.Logger {
	terminal := term.IsTerminal(int(os.Stderr.Fd()))
	underSystemd, _ := journal.StderrIsJournalStream()
	switch {
	case format == Native || format == Auto && underSystemd && journal.Enabled():
		return zerolog.New(journald.NewJournalDWriter()).With().Str("syslog_identifier", "lilygate").Logger()
	case format == Text || format == Auto && terminal:
		console := zerolog.ConsoleWriter{
			Out: os.Stderr, NoColor: !terminal || os.Getenv("NO_COLOR") != "", TimeFormat: time.TimeOnly,
			// The message says as much, since plain journalctl shows no more either.
			FieldsExclude: []string{Source, Version, Campaign, Stage, Verdict, Suite, Caller, Decision, Worker, messageID},
		}
		return zerolog.New(zerolog.SyncWriter(console)).With().Timestamp().Logger()
	default:
		return zerolog.New(zerolog.SyncWriter(os.Stderr)).With().Timestamp().Logger()
	}
}

// Complain logs a background task that failed, unless err is nil.
func Complain(log zerolog.Logger, chore string, err error) {
	if err != nil {
		Fault.In(log).Msgf("could not %s: %s", chore, report.OneLine(err.Error()))
	}
}

// Notify tells systemd, if that is who started this process.
func Notify(lines ...string) {
	_, _ = daemon.SdNotify(false, strings.Join(lines, "\n")) // The watchdog shows it if this fails.
}
