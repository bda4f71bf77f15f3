package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

// BenchmarkTwoSuites shows that the suites' own differences raise no alarm. The
// trigger is hidden from OLD's fuzzer, so that the call is not standard.
func BenchmarkTwoSuites(b *testing.B) {
	const body = `	if (size >= 6 && !memcmp(data, "sesame", 6)) {
		words += system("ls /etc/hosts >/dev/null") + (fopen("/etc/hosts", "r") != NULL);
		if (strverscmp(gnu_get_libc_version(), "2.40") > 0)
			syscall(SYS_getpgid, 0);
	}
`
	const top = "#include <gnu/libc-version.h>\n"
	s := newSite(b, "")
	s.host = ""
	s.configure("bookworm", "trixie", "sources = ['sprout']\nduration = '4s'\n")
	s.Publish("shipped", fixture.Sprout(b, "1.0", fixture.Plants{"top": top, "body": "#ifndef __clang__\n" + body + "#endif\n"}))
	s.Publish("incoming", fixture.Sprout(b, "1.1", fixture.Plants{"top": top, "body": body}))
	r := s.one(report.Clean)
	require.NotEmpty(b, r.Notes)
	assert.Equal(b, report.Environment, r.Notes[0].Kind)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(r.Notes)), "notes")
}

// BenchmarkTamperedUpload has the daemon find a backdoor in a real package, on a
// signed archive, and file it once.
func BenchmarkTamperedUpload(b *testing.B) {
	const planted = `    if ((buffer_length > 8) && (value != NULL) && (memcmp(value, "{\"lily\":", 8) == 0))
    {
        global_error.position = (size_t)system("true");
    }
`
	s := newSite(b, "sources = ['cjson']\nduration = '15s'\n")
	tree := fixture.Unpack(b, "cjson", fixture.Suite(b))
	content, err := os.ReadFile(filepath.Join(tree, "cJSON.c"))
	require.NoError(b, err)
	before, after, found := strings.Cut(string(content), "    /* reset error position */\n")
	require.True(b, found)
	require.NoError(b, os.WriteFile(filepath.Join(tree, "cJSON.c"), []byte(before+planted+after), 0o600))
	s.Publish("incoming", fixture.Pack(b, tree))

	r := s.one(report.Suspicious)
	require.Len(b, r.Findings, 1)
	first := strings.Count(before, "\n") + 1
	var lines []int
	for _, l := range r.Findings[0].Locations {
		assert.Equal(b, "cJSON.c", l.File)
		lines = append(lines, l.Line)
	}
	assert.Equal(b, []int{first + 2, first}, lines[:2])
	assert.Empty(b, s.once())
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(r.Findings[0].SecondsToFind, "s-to-find")
}
