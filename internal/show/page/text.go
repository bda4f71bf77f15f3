package page

import (
	"fmt"
	"html/template"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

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

func when(moment time.Time) template.HTML {
	moment = moment.UTC()
	words := humanize.Time(moment)
	if time.Since(moment).Abs() < time.Minute {
		words = "just now"
	}
	return template.HTML(fmt.Sprintf(`<time datetime="%s" title="%s">%s</time>`, moment.Format(time.RFC3339), moment.Format(review.Minute), words))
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
