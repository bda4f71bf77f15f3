package review

import (
	"strconv"
	"strings"
	"time"
)

// Minute is the layout in which people are shown a time in UTC.
const Minute = "2006-01-02 15:04 UTC"

// maxDays is how far off an expiry may be.
const maxDays = 3660

// ParseExpiry reads an end as a person gives it: "30d", "12h", a date, whose
// last moment in UTC is meant, or an RFC 3339 time. "" and "never" give zero.
func ParseExpiry(text string, now time.Time) (time.Time, error) {
	const day = 24 * time.Hour
	word := strings.ToLower(strings.TrimSpace(text))
	if word == "" || word == "never" {
		return time.Time{}, nil
	}
	var end time.Time
	count, inDays := strings.CutSuffix(word, "d")
	if days, err := strconv.ParseUint(strings.TrimSpace(count), 10, 16); err == nil && inDays {
		end = now.Add(time.Duration(days) * day)
	} else if span, err := time.ParseDuration(word); err == nil {
		end = now.Add(span)
	} else if date, err := time.Parse(time.DateOnly, word); err == nil {
		end = date.Add(day - time.Second)
	} else if end, err = time.Parse(time.RFC3339, strings.ToUpper(word)); err != nil {
		return time.Time{}, Invalid.Refuse(`%.40q is no expiry; write one such as "30d", "12h", "2030-01-31" or "never"`, text)
	}
	if !end.After(now) || end.After(now.Add(maxDays*day)) {
		return time.Time{}, Invalid.Refuse(`the expiry %.40q is not within the next %d days; choose one that is, or "never"`, text, maxDays)
	}
	return end.UTC(), nil
}
