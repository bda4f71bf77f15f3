package layout_test

import (
	"bytes"
	"compress/gzip"
	"image"
	"image/png"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lilygate/internal/check/solve/layout"
	_ "lilygate/internal/fixture/seeded"
)

const text = "consider the lilies of the field, how they grow"

func zipped(tb testing.TB) []byte {
	tb.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(strings.Repeat(text, 3)))
	require.NoError(tb, w.Close())
	return out.Bytes()
}

func picture(tb testing.TB) []byte {
	tb.Helper()
	gray := image.NewGray(image.Rect(0, 0, 47, 8))
	copy(gray.Pix, strings.Repeat(text, 8))
	var out bytes.Buffer
	require.NoError(tb, png.Encode(&out, gray))
	return out.Bytes()
}

func TestAnyEditOfZippedTextUnzips(t *testing.T) {
	plain := layout.Unpacked(zipped(t))
	start, l := bytes.Index(plain, []byte(text)), layout.Of(plain)
	require.Positive(t, start)
	rapid.Check(t, func(t *rapid.T) {
		from := rapid.IntRange(0, len(text)).Draw(t, "from")
		to, with := rapid.IntRange(from, len(text)).Draw(t, "to"), rapid.SliceOfN(rapid.Byte(), 0, 300).Draw(t, "with")
		r, err := gzip.NewReader(bytes.NewReader(l.Replace(layout.Span{From: start + from, To: start + to}, with)))
		require.NoError(t, err)
		got, err := io.ReadAll(r)
		require.NoError(t, err)
		assert.Equal(t, text[:from]+string(with)+text[to:]+text+text, string(got))
	})
}

func TestAPictureKeepsItsChunksAndSums(t *testing.T) {
	plain := layout.Unpacked(picture(t))
	l := layout.Of(plain)
	var tags []string
	for _, r := range l.Records() {
		tags = append(tags, string(plain[l.Tag(r).From:l.Tag(r).To]))
	}
	require.Equal(t, []string{"IHDR", "IDAT", "IEND"}, tags)

	// A filter's byte and a row of pixels come just before the checksum of them all.
	last := l.Records()[1].To - 8 - 1
	edited := l.Replace(layout.Span{From: last, To: last + 1}, []byte{plain[last] + 1})
	l = layout.Of(edited)
	end := l.Records()[2]
	edited = l.Replace(end, slices.Concat(l.Retagged(l.Records()[0], []byte("liLy")), edited[end.From:]))
	decoded, err := png.Decode(bytes.NewReader(edited))
	require.NoError(t, err)
	assert.Equal(t, byte('w'+1), decoded.(*image.Gray).GrayAt(46, 7).Y)
}

func FuzzLayout(f *testing.F) {
	for _, seed := range [][]byte{nil, []byte("3:abc,2:de,"), zipped(f), picture(f), layout.Unpacked(picture(f)), make([]byte, 40)} {
		f.Add(seed, uint16(20), uint8(3), []byte("longer"))
		f.Add(seed, uint16(len(seed)), uint8(200), []byte{})
	}
	f.Fuzz(func(t *testing.T, input []byte, at uint16, size uint8, with []byte) {
		before, l := slices.Clone(input), layout.Of(input)
		s := layout.Span{From: int(at) % (len(input) + 1)}
		s.To = s.From + int(size)
		assert.Equal(t, string(input), string(l.Replace(layout.Span{From: s.From, To: s.From}, nil)))
		for _, doubt := range l.Doubts() {
			l = l.With(doubt)
		}
		l.Replace(s, with)
		l.Refits(s, with)
		l.Without(layout.Framed(input).Records())
		l.Resized(int(size), len(with)-4)
		for _, r := range l.Records() {
			l.Retagged(r, make([]byte, l.Tag(r).To-l.Tag(r).From))
		}
		for _, r := range l.Around(s.From) {
			l.Replace(r, slices.Repeat(input[r.From:r.To], 2))
		}
		layout.Unpacked(input)
		assert.Equal(t, before, input)
	})
}
