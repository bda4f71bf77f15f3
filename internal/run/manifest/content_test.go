package manifest

import (
	"bytes"
	"compress/gzip"
	"debug/elf"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lilygate/internal/run/objfile"
)

const (
	program = "#include <stdio.h>\nint main(int n, char **v)\n{\n\tif (n > 3)\n\t\tputs(\"one\");\n\treturn !v;\n}\n"
	link    = "gcc -O2 -g -Wl,--build-id -o out a.c"
	collect = "gcc -O2 -g -c a.c && echo 'int b;' >b.c && gcc -c b.c && ar rcU out a.o b.o"
)

// made runs a script in a new directory that holds a.c, and returns the file out.
func made(tb testing.TB, source, script string) []byte {
	tb.Helper()
	dir := tb.TempDir()
	require.NoError(tb, os.WriteFile(filepath.Join(dir, "a.c"), []byte(source), 0o644))
	cmd := exec.CommandContext(tb.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	log, err := cmd.CombinedOutput()
	require.NoError(tb, err, "%s", log)
	out, err := os.ReadFile(filepath.Join(dir, "out"))
	require.NoError(tb, err)
	return out
}

func replaced(old, with string) string {
	return string(bytes.Replace([]byte(program), []byte(old), []byte(with), 1))
}

func TestOnlyCodeAndDataCount(t *testing.T) {
	for _, script := range []string{link, link + " -shared -fPIC", collect} {
		first := made(t, program, script)
		content := digested(first)
		assert.True(t, content.ELF)

		commented := made(t, "/* A comment. */\ntypedef int unused_type;\n"+program, "gcc() { command gcc -fno-eliminate-unused-debug-types \"$@\"; }; "+script)
		require.NotEqual(t, first, commented)
		assert.Equal(t, content.Digest, digested(commented).Digest, script)

		data := digested(made(t, replaced("one", "three"), script))
		assert.NotEqual(t, content.Digest, data.Digest, script)
		assert.Equal(t, content.Outline, data.Outline, script)

		code := digested(made(t, replaced("n > 3", "0"), script))
		assert.NotEqual(t, content.Digest, code.Digest, script)
		assert.NotEqual(t, content.Outline, code.Outline, script)
	}
}

func TestDebugLinkDoesNotCount(t *testing.T) {
	const split = link + " && objcopy --only-keep-debug out debug && objcopy --strip-debug --add-gnu-debuglink=debug out"
	assert.Equal(t, digested(made(t, program, split)).Digest, digested(made(t, "\n"+program, split)).Digest)
}

// disguise gives a section the name, type and flags of .debug_info, and the given bytes.
func disguise(t *testing.T, data []byte, name string, s span) []byte {
	t.Helper()
	file, err := elf.NewFile(bytes.NewReader(data))
	require.NoError(t, err)
	data = bytes.Clone(data)
	header := func(name string) []byte {
		return data[int(binary.LittleEndian.Uint64(data[sectionTableAt:]))+64*slices.Index(file.Sections, file.Section(name)):][:64]
	}
	copy(header(name), header(".debug_info"))
	binary.LittleEndian.PutUint64(header(name)[24:], s.start)
	binary.LittleEndian.PutUint64(header(name)[32:], s.end-s.start)
	return data
}

func TestNothingLoadedOrAppendedEscapes(t *testing.T) {
	honest := made(t, program, link)
	file, err := elf.NewFile(bytes.NewReader(honest))
	require.NoError(t, err)
	text, id := file.Section(".text"), file.Section(".note.gnu.build-id")
	size := uint64(len(honest))
	data := append(bytes.Clone(honest), "a payload"...)
	data = disguise(t, data, ".text", span{text.Offset, text.Offset + text.Size})
	data = disguise(t, data, ".comment", span{size, uint64(len(data))})
	content, parsed := elfContent(data)
	require.True(t, parsed)

	spans := []span{{size, uint64(len(data))}}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_LOAD {
			spans = append(spans, span{segment.Off, segment.Off + segment.Filesz})
		}
	}
	excused := []span{{sectionTableAt, sectionTableAt + 8}, {sectionCountAt, elfHeaderSize}, {id.Offset + id.Size - maxBuildID, id.Offset + id.Size}}
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.SampledFrom(spans).Draw(t, "span")
		at := rapid.Uint64Range(s.start, s.end-1).Filter(func(at uint64) bool {
			return !slices.ContainsFunc(excused, func(e span) bool { return e.start <= at && at < e.end })
		}).Draw(t, "offset")
		changed := bytes.Clone(data)
		changed[at] ^= rapid.ByteMin(1).Draw(t, "bits")
		assert.NotEqual(t, content.Digest, digested(changed).Digest)
	})
}

func TestALongBuildIDCounts(t *testing.T) {
	long := link + " -Wl,--build-id=0x" + string(bytes.Repeat([]byte("ab"), 63))
	assert.NotEqual(t, digested(made(t, program, long+"00")).Digest, digested(made(t, program, long+"01")).Digest)
}

func TestAnArchivesIndexCounts(t *testing.T) {
	data := made(t, program, collect)
	swapped := bytes.Clone(data)
	const headerSize = 60
	offsets := len(objfile.ArchiveMagic) + headerSize + indexWord
	copy(swapped[offsets:], data[offsets+indexWord:][:indexWord])
	assert.NotEqual(t, digested(data).Digest, digested(swapped).Digest)
}

func gzipped(t require.TestingT, data []byte, seconds int64) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.ModTime = time.Unix(seconds, 0)
	_, err := w.Write(data)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.Bytes()
}

func TestGzipCountsByWhatItHolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, more := rapid.SliceOf(rapid.Byte()).Draw(t, "data"), rapid.SliceOfN(rapid.Byte(), 1, 9).Draw(t, "more")
		sum := digested(gzipped(t, data, 1)).Digest
		assert.Equal(t, sum, digested(gzipped(t, data, 2)).Digest)
		for _, other := range [][]byte{data, gzipped(t, slices.Concat(data, more), 1), append(gzipped(t, data, 1), more...)} {
			assert.NotEqual(t, sum, digested(other).Digest)
		}
	})
}

func FuzzContent(f *testing.F) {
	f.Add(made(f, program, link))
	f.Add(made(f, program, collect))
	f.Add(gzipped(f, []byte("text"), 1))
	f.Fuzz(func(t *testing.T, data []byte) {
		before := string(data)
		content := digested(data)
		assert.Equal(t, before, string(data))
		assert.True(t, content.ELF || !isMachineCode(data))
		assert.NotEqual(t, content.Digest, digested(append([]byte(before), "appended"...)).Digest)
	})
}

func digested(data []byte) Content {
	c, _ := contentOf(data)
	return c
}
