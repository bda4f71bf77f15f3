package shipped

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"strings"

	"lilygate/internal/digest"
)

// The layout of ar(5). Libraries that read it do not tell where a member
// starts, and the index of symbols refers to members by that.
const (
	archiveMagic = "!<arch>\n"
	headerSize   = 60
	nameEnd      = 16
	sizeStart    = 48
	sizeEnd      = 58
	indexName    = "/"
	indexWord    = 4
)

// archiveContent digests a static library by its members' names and content,
// without their dates and owners.
func archiveContent(data []byte) (Content, bool) {
	if !bytes.HasPrefix(data, []byte(archiveMagic)) {
		return Content{}, false
	}
	var index []byte
	parts, outlines, ordinals := []string{"archive"}, []string{}, map[int]int{}
	for at := len(archiveMagic); at < len(data); {
		if len(data)-at < headerSize {
			return Content{}, false
		}
		header, rest := string(data[at:at+headerSize]), data[at+headerSize:]
		size, err := strconv.Atoi(strings.TrimRight(header[sizeStart:sizeEnd], " "))
		if err != nil || size < 0 || size > len(rest) || header[sizeEnd:] != "`\n" {
			return Content{}, false
		}
		if name := strings.TrimRight(header[:nameEnd], " "); name == indexName && at == len(archiveMagic) {
			index = rest[:size]
		} else {
			member := memberContent(rest[:size])
			ordinals[at] = len(ordinals)
			parts, outlines = append(parts, name, string(member.Digest)), append(outlines, string(member.Outline))
		}
		at += headerSize + size + size%2
	}
	symbols, ok := indexDigest(index, ordinals)
	return Content{Digest: digest.Key(append(parts, string(symbols))...), Outline: digest.Key(outlines...), ELF: true}, ok
}

// indexDigest digests which member the linker takes for each symbol. The
// offsets themselves move with the size of the debug information.
func indexDigest(index []byte, ordinals map[int]int) (digest.Digest, bool) {
	if len(index) < indexWord {
		return digest.Of(index), true
	}
	count, rest := int(binary.BigEndian.Uint32(index)), index[indexWord:]
	if count > len(rest)/indexWord {
		return "", false
	}
	var parts []string
	for ; count > 0; count, rest = count-1, rest[indexWord:] {
		ordinal, found := ordinals[int(binary.BigEndian.Uint32(rest))]
		if !found {
			return "", false
		}
		parts = append(parts, strconv.Itoa(ordinal))
	}
	return digest.Key(append(parts, string(rest))...), true
}
