package report

import (
	"strconv"
	"strings"
)

// Hunk is a stretch of the difference between the two versions of a file.
type Hunk struct {
	File string `json:"file"`
	Rows []Row  `json:"rows"`
}

// Row is a line of a hunk, with its number in each version that has it.
type Row struct {
	Old  int    `json:"old,omitempty"`
	New  int    `json:"new,omitempty"`
	Text string `json:"text"`
}

// Lines names lines of one of NEW's files.
type Lines struct {
	File string `json:"file"`
	// Ranges holds the first and the last of each run of lines, in order.
	Ranges [][2]int `json:"ranges"`
}

// Add appends a line, which must come after the others.
func (l *Lines) Add(line int) {
	if last := len(l.Ranges) - 1; last >= 0 && l.Ranges[last][1] == line-1 {
		l.Ranges[last][1] = line
		return
	}
	l.Ranges = append(l.Ranges, [2]int{line, line})
}

// Numbers lists the lines for a person.
func (l Lines) Numbers() string {
	words := make([]string, len(l.Ranges))
	for i, r := range l.Ranges {
		if words[i] = strconv.Itoa(r[0]); r[1] > r[0] {
			words[i] += "-" + strconv.Itoa(r[1])
		}
	}
	return strings.Join(words, ", ")
}

// Count returns how many lines there are.
func (l Lines) Count() (count int) {
	for _, r := range l.Ranges {
		count += r[1] - r[0] + 1
	}
	return count
}
