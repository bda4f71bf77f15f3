package objfile_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/run/objfile"
)

var library = fmt.Appendf(nil, "%s%-48s%-10d`\none\n%-48s%-10d`\nfour", objfile.ArchiveMagic, "a.o/", 3, "b.o/", 4)

func TestMembersBeforeAFaultAreRead(t *testing.T) {
	want := []objfile.Member{{Name: "a.o/", At: 8, Data: []byte("one")}, {Name: "b.o/", At: 72, Data: []byte("four")}}
	members, whole := objfile.Members(library)
	assert.True(t, whole)
	assert.Equal(t, want, members)
	members, whole = objfile.Members(library[:len(library)-1])
	assert.False(t, whole)
	assert.Equal(t, want[:1], members)
}

func FuzzMembers(f *testing.F) {
	f.Add(library)
	f.Fuzz(func(t *testing.T, data []byte) {
		members, _ := objfile.Members(data)
		end := 0
		for _, m := range members {
			assert.Less(t, end, m.At)
			end = m.At + len(m.Data)
		}
		assert.LessOrEqual(t, end, len(data))
	})
}
