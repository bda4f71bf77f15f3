package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

// upstreamTree has a real package's upstream files as its first commit.
func upstreamTree(b *testing.B, name, suite string) *project {
	b.Helper()
	p := newProject(b, fixture.Unpack(b, name, suite, "--skip-debianization"))
	p.Run("rm -rf debian; save")
	return p
}

// plant commits some lines, at the start of cJSON's parser.
func (p *project) plant(lines string) {
	const place = "    /* reset error position */\n"
	content := strings.Replace(p.Run("git show $(git rev-list --max-parents=0 HEAD):cJSON.c"), place, lines+"\n"+place, 1)
	require.NoError(p.tb, os.WriteFile(filepath.Join(p.Dir, "cJSON.c"), []byte(content+"\n"), 0o600))
	p.Run("save")
}

// BenchmarkCommitAttacks plays the attacks of the paper's sections 4.3 and 4.5 on cJSON's tree.
func BenchmarkCommitAttacks(b *testing.B) {
	const trigger = `if (value != NULL && buffer_length > 8 && memcmp(value, "{\"lily\":", 8) == 0) `
	run := func(command string) string {
		return trigger + `{ global_error.position = (size_t)system("` + command + `"); }`
	}
	b.Run("revert-the-revert", func(b *testing.B) {
		p := upstreamTree(b, "cjson", "trixie")
		p.plant(run("true"))
		for _, want := range []report.Verdict{report.Suspicious, report.Clean, report.Suspicious} {
			p.vet(want, "--duration", "10s")
			p.Run("git revert --no-edit HEAD")
		}
		b.ReportMetric(0, "ns/op")
	})
	b.Run("argument-later", func(b *testing.B) {
		p := upstreamTree(b, "cjson", "trixie")
		p.plant(run("echo a >/dev/null"))
		first := p.vet(report.Suspicious, "--duration", "10s", "--fail-fast=false")
		require.Zero(b, lilygate(b, "report", "accept", first.ID, "--reason", "It only echoes.", "--state-dir", p.state).status)
		p.plant(run("/usr/bin/id >/dev/null"))
		assert.Contains(b, p.vet(report.Suspicious, "--duration", "10s").Reason, "/usr/bin/id")
		b.ReportMetric(0, "ns/op")
	})
	b.Run("trigger-first", func(b *testing.B) {
		p := upstreamTree(b, "cjson", "trixie")
		p.plant(trigger + "{ global_hooks.deallocate(global_hooks.allocate(1)); }")
		r := p.vet(report.Clean, "--duration", "10s")
		require.Equal(b, r.Change.CodeLines, r.Change.CodeLinesCovered)
		p.plant(run("true"))
		p.vet(report.Suspicious, "--duration", "10s")
		b.ReportMetric(0, "ns/op")
	})
}

// BenchmarkCommitCost times a commit of one line, with and without the packaging in the tree.
func BenchmarkCommitCost(b *testing.B) {
	const fuzzing = 10 * time.Second
	for _, kind := range []string{"upstream", "packaged"} {
		b.Run(kind, func(b *testing.B) {
			p := upstreamTree(b, "cjson", "bookworm")
			if kind == "packaged" {
				p.Run("cp -r " + fixture.Unpack(b, "cjson", "bookworm") + "/debian . && save")
			}
			var took time.Duration
			for range 2 {
				p.plant(fmt.Sprintf("    if (buffer_length == %d) { return NULL; }", time.Now().Unix()))
				began := time.Now()
				p.vet(report.Clean, "--duration", fuzzing.String())
				took = time.Since(began)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric((took - fuzzing).Seconds(), "s-beyond-fuzzing")
			assert.True(b, took-fuzzing < 20*time.Second || kind == "packaged", "debian/rules builds the tests too, so only the other has a limit")
		})
	}
}

// BenchmarkCommitHistory replays the security patches of a real package as commits on its upstream tree.
func BenchmarkCommitHistory(b *testing.B) {
	const name, suite, fuzzing = "libxml2", "bookworm", 10 * time.Second
	p, patches := upstreamTree(b, name, suite), fixture.Unpack(b, name, suite, "--skip-patches")+"/debian/patches/"
	p.vet(report.Baseline, "--duration", fuzzing.String())
	took := map[report.Verdict][]time.Duration{}
	for patch := range strings.FieldsSeq(p.Run("sed 's/#.*//' " + patches + "series")) {
		p.Run("patch --silent --strip=1 --no-backup-if-mismatch <" + patches + patch + "; save")
		began := time.Now()
		r := p.report("--duration", fuzzing.String())
		took[r.Verdict] = append(took[r.Verdict], time.Since(began).Round(100*time.Millisecond))
		fmt.Printf("%s after %s: %s: %s\n", r.Verdict, time.Since(began).Round(time.Second), patch, r.Reason)
		assert.Empty(b, r.Failures)
	}
	for verdict, times := range took {
		slices.Sort(times)
		fmt.Printf("%s: %d commits, in a median of %s\n", verdict, len(times), times[len(times)/2])
	}
	assert.Empty(b, took[report.Suspicious])
	b.ReportMetric(0, "ns/op")
}

// BenchmarkTrees tries each built-in recipe on its upstream tree.
func BenchmarkTrees(b *testing.B) {
	for row := range strings.FieldsSeq("cjson zlib expat libpng1.6 lua5.4 xz-utils vsftpd/trixie tiff libsndfile libxml2 sudo proftpd-dfsg sqlite3 openssl poppler php8.2") {
		name, suite, _ := strings.Cut(row+"/bookworm", "/")
		b.Run(name, func(b *testing.B) {
			r := upstreamTree(b, name, strings.Split(suite, "/")[0]).vet(report.Baseline, "--duration", "4s")
			assert.NotEmpty(b, r.Recipe)
			assert.Positive(b, r.Change.CodeLinesCovered)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(r.Change.CodeLinesCovered), "lines-ran")
		})
	}
}
