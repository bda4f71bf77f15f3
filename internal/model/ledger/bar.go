package ledger

import "slices"

// Segment is one status's share of a bar.
type Segment struct {
	Status Status
	Count  int
	// Start and Width are in cells.
	Start, Width int
}

// Bar divides so many cells among the statuses, the strongest evidence first. Each status that occurs gets
// at least the least, or one unexamined line among thousands would not show. With nothing to count, none gets any.
func (c Counts) Bar(cells, least int) (bar []Segment) {
	spare, total := cells, 0
	for _, status := range slices.Backward(Statuses()) {
		s := Segment{Status: status, Count: max(0, *c.Of(status))}
		if s.Count > 0 {
			s.Width, spare, total = least, spare-least, total+s.Count
		}
		bar = append(bar, s)
	}
	start := 0
	for i := range bar {
		if s := &bar[i]; s.Count > 0 && total > 0 {
			more := int(float64(spare) * (float64(s.Count) / float64(total)))
			s.Start, s.Width, spare, total = start, s.Width+more, spare-more, total-s.Count
			start += s.Width
		}
	}
	return bar
}

// Meaning explains a status in a few words.
func (s Status) Meaning() string {
	return map[Status]string{
		Ran:        "executed, and what it did was checked",
		Forced:     "executed only by forcing a branch or calling its function",
		Screened:   "read, but never executed",
		Inert:      "cannot act: a comment, documentation or a test",
		Unexamined: "neither executed nor read",
	}[s]
}
