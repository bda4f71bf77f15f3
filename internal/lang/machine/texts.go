package machine

import (
	"bytes"
	"hash/crc32"
	"iter"
	"slices"

	"lilygate/internal/lang/machine/image"
)

// texts yields the printable strings that end with a zero, each with its address.
func texts(m *image.Image) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		for _, r := range m.Regions {
			address := r.Address
			for text := range bytes.SplitSeq(r.Data, []byte{0}) {
				// A string may follow a constant that does not end with a zero.
				start := bytes.LastIndexFunc(text, func(r rune) bool { return r < '\t' || r > '~' }) + 1
				if start < len(text) && !yield(address+uint64(start), text[start:]) {
					return
				}
				address += uint64(len(text)) + 1
			}
		}
	}
}

// textSums returns the checksums of a file's first strings, sorted. Code and numbers often look like a short one.
func textSums(m *image.Image) (sums []uint32) {
	const shortest, most = 8, 1 << 16
	for _, text := range texts(m) {
		if len(text) >= shortest {
			sums = append(sums, crc32.ChecksumIEEE(text))
		}
		if len(sums) == most {
			break
		}
	}
	slices.Sort(sums)
	return slices.Compact(sums)
}
