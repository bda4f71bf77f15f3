package gate

import (
	"strconv"
	"strings"
	"time"

	"lilygate/internal/policy/review"
)

const day = 24 * time.Hour

// ParsePeriod reads its ends as a person gives them: "30d" or "12h" ago, a date in UTC, which
// the period includes, or an RFC 3339 time. "" leaves an end open.
func ParsePeriod(since, until string, now time.Time) (p Period, err error) {
	if p.Since, err = parseEnd(since, 0, now); err != nil {
		return Period{}, err
	}
	if p.Until, err = parseEnd(until, day, now); err != nil {
		return Period{}, err
	}
	if !p.Until.IsZero() && !p.Since.Before(p.Until) {
		return Period{}, review.Invalid.Refuse("the period ends before it begins; swap its ends")
	}
	return p, nil
}

func parseEnd(text string, afterMidnight time.Duration, now time.Time) (time.Time, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	if word == "" {
		return time.Time{}, nil
	}
	count, inDays := strings.CutSuffix(word, "d")
	if days, err := strconv.ParseUint(count, 10, 16); err == nil && inDays {
		return now.Add(-time.Duration(days) * day).UTC(), nil
	}
	if span, err := time.ParseDuration(word); err == nil && span > 0 {
		return now.Add(-span).UTC(), nil
	}
	if date, err := time.Parse(time.DateOnly, word); err == nil {
		return date.Add(afterMidnight), nil
	}
	moment, err := time.Parse(time.RFC3339, strings.ToUpper(word))
	if err != nil {
		return time.Time{}, review.Invalid.Refuse(`%.40q is no time; write one such as "30d", "12h" or "2030-01-31"`, text)
	}
	return moment.UTC(), nil
}
