package buildlog

import (
	"archive/zip"
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// zipOf names each member for its content.
func zipOf(tb testing.TB, contents ...string) []byte {
	tb.Helper()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, content := range contents {
		w, err := archive.Create("../" + content + ".class")
		require.NoError(tb, err)
		_, err = w.Write([]byte(content))
		require.NoError(tb, err)
	}
	require.NoError(tb, archive.Close())
	return packed.Bytes()
}

func TestAMemberPastTheLimitIsListedUnread(t *testing.T) {
	archive := append([]byte("#!/bin/sh\n"), zipOf(t, "one", "", "too large", "two")...)
	want := []member{{"../one.class", []byte("one")}, {"../too large.class", nil}, {"../two.class", []byte("two")}}
	assert.Equal(t, want, slices.Collect(members(archive, 8)))
}

func FuzzMembers(f *testing.F) {
	const room = 100
	f.Add(zipOf(f, "one", "two"))
	f.Fuzz(func(t *testing.T, data []byte) {
		total := 0
		for m := range members(data, room) {
			total += len(m.data)
		}
		assert.LessOrEqual(t, total, room)
	})
}
