package objfile

import (
	"bytes"
	"strconv"
	"strings"
)

// ArchiveMagic begins a static library.
const ArchiveMagic = "!<arch>\n"

// The layout of a member's header in ar(5).
const (
	headerSize = 60
	nameEnd    = 16
	sizeStart  = 48
	sizeEnd    = 58
)

// Member is a file of a static library.
type Member struct {
	Name string
	// At is where its header starts. The index of symbols refers to it by that,
	// and libraries that read ar(5) do not tell it.
	At   int
	Data []byte
}

// Members reads a static library up to its first fault, and reports whether it has none.
func Members(data []byte) (members []Member, whole bool) {
	if !bytes.HasPrefix(data, []byte(ArchiveMagic)) {
		return nil, false
	}
	for at := len(ArchiveMagic); at < len(data); {
		if len(data)-at < headerSize {
			return members, false
		}
		header, rest := string(data[at:at+headerSize]), data[at+headerSize:]
		size, err := strconv.Atoi(strings.TrimRight(header[sizeStart:sizeEnd], " "))
		if err != nil || size < 0 || size > len(rest) || header[sizeEnd:] != "`\n" {
			return members, false
		}
		members = append(members, Member{Name: strings.TrimRight(header[:nameEnd], " "), At: at, Data: rest[:size]})
		at += headerSize + size + size%2
	}
	return members, true
}
