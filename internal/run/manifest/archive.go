package manifest

import (
	"encoding/binary"
	"strconv"

	"lilygate/internal/digest"
	"lilygate/internal/run/objfile"
)

const (
	indexName = "/"
	indexWord = 4
)

// archiveContent digests a static library by its members' names and content,
// without their dates and owners.
func archiveContent(data []byte) (Content, bool) {
	members, whole := objfile.Members(data)
	if !whole {
		return Content{}, false
	}
	var index []byte
	parts, outlines, ordinals := []string{"archive"}, []string{}, map[int]int{}
	for i, m := range members {
		if m.Name == indexName && i == 0 {
			index = m.Data
			continue
		}
		content := memberContent(m.Data)
		ordinals[m.At] = len(ordinals)
		parts, outlines = append(parts, m.Name, string(content.Digest)), append(outlines, string(content.Outline))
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
