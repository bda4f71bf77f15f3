package layout

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"io"
	"math"
)

// maxSearched is how far into an input packed data is looked for, and maxStreams how much of that is unpacked.
const maxSearched, maxStreams = 4096, 8

// Unpacked returns the input with its deflated data stored as it is, where that can be edited. It knows such data by the
// checksum that follows it, and returns nil if there is none.
func Unpacked(input []byte) (unpacked []byte) {
	if len(input) > maxSize {
		return nil
	}
	var plain bytes.Buffer
	rest := bytes.NewReader(nil)
	inflater := flate.NewReader(rest)
	for at, streams := 0, 0; at < min(len(input), maxSearched) && streams < maxStreams; at++ {
		// The first block must have fixed codes, or its own.
		if kind := input[at] >> 1 & 3; kind != 1 && kind != 2 {
			continue
		}
		rest.Reset(input[at:])
		plain.Reset()
		_ = inflater.(flate.Resetter).Reset(rest, nil)                                               // It has no way to fail.
		if _, err := io.CopyN(&plain, inflater, math.MaxUint16); err != io.EOF || plain.Len() == 0 { //nolint:errorlint // CopyN gives it bare.
			continue
		}
		end, size := len(input)-rest.Len(), uint16(plain.Len())
		_, byAdler := holding(input, Span{end, end + 4}, uint64(adler32.Checksum(plain.Bytes())))
		if _, byCRC := holding(input, Span{end, end + 4}, uint64(crc32.ChecksumIEEE(plain.Bytes()))); !byAdler && !byCRC {
			continue
		}
		stored := binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16([]byte{1}, size), ^size)
		input = Of(input).Replace(Span{at, end}, append(stored, plain.Bytes()...))
		unpacked, at, streams = input, at+len(stored)+plain.Len(), streams+1
	}
	return unpacked
}
