package page

import (
	"fmt"
	"html/template"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
)

var functions = template.FuncMap{
	"text":     func(words string) template.HTML { return visible(words, "") },
	"lines":    func(words string) template.HTML { return visible(strings.ReplaceAll(words, "\r\n", "\n"), "\t\n") },
	"plain":    report.Printable,
	"sentence": sentence,
	"count":    report.Count[int],
	"count64":  report.Count[int64],
	"counted":  report.Counted,
	"when":     when,
	"span":     func(d time.Duration) string { return span(d.Seconds()) },
	"seconds":  span,
	"bar":      bar,
	"percent":  func(cells int) string { return fmt.Sprintf("%.1f%%", 100*float64(cells)/barCells) },
	"clause":   clause,
	"script":   script,
}

// visible escapes text, and spells out and marks each character that would not
// show as itself, but for those in kept.
func visible(text, kept string) template.HTML {
	var out strings.Builder
	plain := 0
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		char := text[i : i+size]
		if i += size; ' ' <= r && r <= '~' || strings.Contains(kept, char) || report.Printable(char) == char {
			continue
		}
		fmt.Fprintf(&out, `%s<span class="unseen">%s</span>`, template.HTMLEscapeString(text[plain:i-size]), template.HTMLEscapeString(report.Printable(char)))
		plain = i
	}
	return template.HTML(out.String() + template.HTMLEscapeString(text[plain:]))
}

// sentence makes one of a message that was written to follow "lilygate:".
func sentence(message string) string {
	first, size := utf8.DecodeRuneInString(message)
	if message == "" {
		return ""
	}
	return strings.ToUpper(string(first)) + strings.TrimSuffix(message[size:], ".") + "."
}

// when gives the date, which stays true on a page that is saved or left open.
func when(moment time.Time) template.HTML {
	moment = moment.UTC()
	return template.HTML(fmt.Sprintf(`<time datetime="%s">%s</time>`, moment.Format(time.RFC3339), moment.Format(review.Minute)))
}

// clause makes a sentence of "when the package is upgraded".
func clause(when string) string {
	if event, isEvent := strings.CutPrefix(when, "when "); isEvent {
		return sentence(event)
	}
	return sentence("it happens " + when)
}

// script returns the name of a maintainer script, or "" for any other file.
func script(path string) string {
	if name, isControl := strings.CutPrefix(path, "DEBIAN/"); isControl {
		return name
	}
	return ""
}

const barCells = 1000

// bar gives each status that occurs a share that shows even in a list's small bar.
func bar(counts ledger.Counts) []ledger.Segment {
	const least = 40
	return counts.Bar(barCells, least)
}

func span(seconds float64) string {
	switch {
	case seconds < 9.95:
		return humanize.FtoaWithDigits(seconds+0.05, 1) + " s"
	case seconds < 120:
		return fmt.Sprintf("%.0f s", seconds)
	case seconds < 2*60*60:
		return fmt.Sprintf("%.0f min", seconds/60)
	default:
		return humanize.FtoaWithDigits(seconds/(60*60), 1) + " h"
	}
}
