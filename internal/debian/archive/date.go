package archive

import (
	"fmt"
	"net/mail"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The parts of a date, as loosely as apt takes them. It reads only the start of
// a weekday or a month, and nothing after the seconds.
const (
	weekdayPart = `(?i:mon|tue|wed|thu|fri|sat|sun)`
	dayPart     = `\+?(?P<day>0*(?:[1-9]|[12]\d|3[01]))`
	monthPart   = `(?P<month>[A-Za-z][^ -]*)`
	yearPart    = `\+?(?P<year>\d{1,4})`
	clockPart   = `(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]?\d):(?P<second>6[01]|[0-5]?\d)(?:[^\d ]\S*)?`
	utcPart     = `(?:UTC|GMT|Z|[+-]?0+)`
)

// dateForms are those of RFC 1123, RFC 850 and asctime(3). time.Parse would need a layout for each spelling.
var dateForms = []*regexp.Regexp{
	dateForm(weekdayPart+`,`, dayPart+` ?`+monthPart, yearPart, clockPart, utcPart),
	dateForm(weekdayPart+`\S+,`, dayPart+`-`+monthPart+`-`+yearPart, clockPart, utcPart),
	dateForm(weekdayPart, monthPart, dayPart, clockPart, yearPart),
}

func dateForm(words ...string) *regexp.Regexp {
	return regexp.MustCompile(`^` + strings.Join(words, " ") + `$`)
}

// knownZone leaves out names such as CEST, which mail.ParseDate takes for UTC.
var knownZone = regexp.MustCompile(` (UTC|GMT|[+-]\d{4})( \(.*\))?$`)

// parseDate reads what apt reads, and also a date in another zone as date -R prints it.
func parseDate(text string) (time.Time, error) {
	text = strings.Join(strings.Fields(text), " ")
	for _, form := range dateForms {
		if date, ok := dateIn(form, text); ok {
			return date, nil
		}
	}
	if date, err := mail.ParseDate(text); err == nil && knownZone.MatchString(text) {
		return date.UTC(), nil
	}
	return time.Time{}, fmt.Errorf("%.80q is not a date as date -Ru prints it", text)
}

func dateIn(form *regexp.Regexp, text string) (time.Time, bool) {
	match := form.FindStringSubmatch(text)
	if match == nil {
		return time.Time{}, false
	}
	number := func(part string) int {
		n, _ := strconv.Atoi(match[form.SubexpIndex(part)]) // The form has checked it.
		return n
	}
	month, known := monthOf(match[form.SubexpIndex("month")])
	year := fullYear(number("year"))
	return time.Date(year, month, number("day"), number("hour"), number("minute"), number("second"), 0, time.UTC), known
}

// monthOf goes by the first letters, so that "Okt" and "Mai" are read as apt reads them.
func monthOf(name string) (time.Month, bool) {
	for _, start := range []struct {
		letters string
		month   time.Month
	}{
		{"ja", time.January},
		{"f", time.February},
		{"mar", time.March},
		{"mär", time.March},
		{"ap", time.April},
		{"m", time.May},
		{"jun", time.June},
		{"j", time.July},
		{"a", time.August},
		{"s", time.September},
		{"o", time.October},
		{"n", time.November},
		{"d", time.December},
	} {
		if strings.HasPrefix(strings.ToLower(name), start.letters) {
			return start.month, true
		}
	}
	return 0, false
}

// fullYear follows RFC 5322. apt reads 26 as 1926, and so lets such a file live for ever.
func fullYear(year int) int {
	switch {
	case year < 50:
		return year + 2000
	case year < 1000:
		return year + 1900
	}
	return year
}

func formatTime(t time.Time) string {
	return t.UTC().Format(time.DateTime + " MST")
}
