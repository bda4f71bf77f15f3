package review

import (
	"strconv"
	"strings"
	"time"
)

// Day is what "1d" stands for.
const Day = 24 * time.Hour

// Moment is a time as a person gives it: a span such as "30d" or "12h", a date in UTC, or an RFC 3339 time.
type Moment struct {
	span           time.Duration
	at             time.Time
	isSpan, isDate bool
}

// ParseMoment reads one in any letter case, and reports whether it is one.
func ParseMoment(text string) (Moment, bool) {
	word := strings.ToLower(strings.TrimSpace(text))
	count, inDays := strings.CutSuffix(word, "d")
	if days, err := strconv.ParseUint(strings.TrimSpace(count), 10, 16); err == nil && inDays {
		return Moment{span: time.Duration(days) * Day, isSpan: true}, true
	}
	if span, err := time.ParseDuration(word); err == nil {
		return Moment{span: span, isSpan: true}, span >= 0
	}
	if date, err := time.Parse(time.DateOnly, word); err == nil {
		return Moment{at: date, isDate: true}, true
	}
	at, err := time.Parse(time.RFC3339, strings.ToUpper(word))
	return Moment{at: at}, err == nil
}

// After counts a span on from now. A date stands for the given time of that day.
func (m Moment) After(now time.Time, timeOfDay time.Duration) time.Time {
	switch {
	case m.isDate:
		return m.at.Add(timeOfDay)
	case m.isSpan:
		return now.Add(m.span).UTC()
	default:
		return m.at.UTC()
	}
}

// Before is like [Moment.After], and counts a span back from now.
func (m Moment) Before(now time.Time, timeOfDay time.Duration) time.Time {
	m.span = -m.span
	return m.After(now, timeOfDay)
}
