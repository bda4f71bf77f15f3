package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/state/journal"
)

var soakLength = flag.Duration("soak", time.Hour, "how long the soak lasts")

// footprint is what an idle daemon holds.
type footprint struct {
	megabytes, diskMegabytes float64
	descriptors, mounts      int
}

func (d *service) footprint(b *testing.B) footprint {
	b.Helper()
	pid := d.cmd.Process.Pid
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	require.NoError(b, err)
	mounts, err := os.ReadFile(fmt.Sprintf("/proc/%d/mountinfo", pid))
	require.NoError(b, err)
	d.ok("gc")
	// A user other than root cannot read the cached layers, and du still counts the rest.
	usage, _ := exec.CommandContext(b.Context(), "du", "--summarize", "--block-size=1MB", d.state).Output()
	disk, err := strconv.ParseFloat(strings.Fields(string(usage))[0], 64)
	require.NoError(b, err)
	return footprint{megabytes(b, pid, "VmRSS"), disk, len(descriptors), strings.Count(string(mounts), "\n")}
}

// BenchmarkSoak keeps uploading good, broken and tampered releases to a daemon that has a state of its own.
// It compares what the daemon holds at the end with what it held a third of the way in.
func BenchmarkSoak(b *testing.B) {
	const pause = 45 * time.Second
	s := newSite(b, "")
	s.state = b.TempDir()
	s.host = ""
	s.configure(fixture.Suite(b), fixture.Suite(b), watchSprout+"schedule = '@every 5s'\n[retention]\ncache_size = '1MiB'\n[gate]\nbritney_hints = 'hints'\n")
	s.Publish("shipped", fixture.Sprout(b, "1.0", nil))
	kinds := []struct {
		body    string
		verdict report.Verdict
	}{{harmless["body"], report.Clean}, {"#error broken\n", report.Inconclusive}, {backdoor["body"], report.Suspicious}}

	d, want := s.start(), map[string]report.Verdict{}
	var early footprint
	for n, began := 0, time.Now(); time.Since(began) < *soakLength; n++ {
		next, version, kind := time.Now().Add(pause), fmt.Sprint("1.", n+1), kinds[n%len(kinds)]
		s.Publish("incoming", fixture.Sprout(b, version, fixture.Plants{"body": kind.body}))
		want[version] = kind.verdict
		d.await(journal.Concluded, "sprout "+version+":")
		if time.Sleep(time.Until(next)); early == (footprint{}) && time.Since(began) > *soakLength/3 {
			early = d.footprint(b)
		}
	}
	late := d.footprint(b)
	d.stop()
	fmt.Printf("%d uploads; early: %+v; late: %+v\n", len(want), early, late)
	b.ReportMetric(0, "ns/op")

	got, reports := map[string]report.Verdict{}, s.reports()
	for _, r := range reports {
		got[r.New.Version] = r.Verdict
	}
	assert.Len(b, reports, len(want))
	assert.Equal(b, want, got)
	assert.Less(b, late.megabytes, 1.25*early.megabytes)
	assert.Less(b, late.diskMegabytes, 1.25*early.diskMegabytes)
	assert.LessOrEqual(b, late.descriptors, early.descriptors+2, "a poll may be under way")
	assert.Equal(b, early.mounts, late.mounts)
	s.ok("check")
}
