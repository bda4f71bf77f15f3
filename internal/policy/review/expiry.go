package review

import (
	"strings"
	"time"
)

// Minute is the layout in which people are shown a time in UTC.
const Minute = "2006-01-02 15:04 UTC"

// maxDays is how far off an expiry may be.
const maxDays = 3660

// ParseExpiry reads a [Moment] to come. Of a date, the last second is meant. "" and "never" give zero.
func ParseExpiry(text string, now time.Time) (time.Time, error) {
	if word := strings.TrimSpace(text); word == "" || strings.EqualFold(word, "never") {
		return time.Time{}, nil
	}
	moment, ok := ParseMoment(text)
	if !ok {
		return time.Time{}, Invalid.Refuse(`%.40q is no expiry; write one such as "30d", "12h", "2030-01-31" or "never"`, text)
	}
	end := moment.After(now, Day-time.Second)
	if !end.After(now) || end.After(now.Add(maxDays*Day)) {
		return time.Time{}, Invalid.Refuse(`the expiry %.40q is not within the next %d days; choose one that is, or "never"`, text, maxDays)
	}
	return end, nil
}
