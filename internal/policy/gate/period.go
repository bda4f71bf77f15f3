package gate

import (
	"strings"
	"time"

	"lilygate/internal/policy/review"
)

// ParsePeriod reads its ends as a person gives them: "30d" or "12h" ago, a date in UTC, which
// the period includes, or an RFC 3339 time. "" leaves an end open.
func ParsePeriod(since, until string, now time.Time) (p Period, err error) {
	if p.Since, err = parseEnd(since, 0, now); err != nil {
		return Period{}, err
	}
	if p.Until, err = parseEnd(until, review.Day, now); err != nil {
		return Period{}, err
	}
	if !p.Until.IsZero() && !p.Since.Before(p.Until) {
		return Period{}, review.Invalid.Refuse("the period ends before it begins; swap its ends")
	}
	return p, nil
}

func parseEnd(text string, afterMidnight time.Duration, now time.Time) (time.Time, error) {
	if strings.TrimSpace(text) == "" {
		return time.Time{}, nil
	}
	moment, ok := review.ParseMoment(text)
	if !ok {
		return time.Time{}, review.Invalid.Refuse(`%.40q is no time; write one such as "30d", "12h" or "2030-01-31"`, text)
	}
	return moment.Before(now, afterMidnight), nil
}
