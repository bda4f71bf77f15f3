package main

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

// renamings holds, for sources of which the mirror may have only one version, a script that gives a variable another name.
var renamings = map[string]string{
	"python-wget":   `sed -i -E '/^ *#/!s/\b(names|tmpfile|binurl|total_size)\b/the_\1/g' wget.py`,
	"ruby-netrc":    `sed -i -E 's/\b(ts|tokens|datum|item)\b/the_\1/g' lib/netrc.rb`,
	"node-ms":       `sed -i -E 's/\b(msAbs|isPlural)\b/the_\1/g' index.js`,
	"php-parsedown": `sed -i 's/\$Block\b/$TheBlock/g' Parsedown.php`,
	"rust-fnv":      `sed -i -E '/^ *\/\//!s/\bhash\b([^:]|$)/sum\1/g' lib.rs`,
}

// BenchmarkOtherLanguages vets real updates and harmless edits that are not in C, and wants each examined whole and none held.
func BenchmarkOtherLanguages(b *testing.B) {
	for _, name := range []string{"libpath-tiny-perl", "golang-github-google-uuid", "debootstrap", "init-system-helpers"} {
		b.Run(name, func(b *testing.B) { wantWhole(b, name+"/bookworm", name+"/trixie") })
	}
	for _, name := range slices.Sorted(maps.Keys(renamings)) {
		b.Run(name, func(b *testing.B) { wantWhole(b, name+"/trixie", fixture.Tamper(b, name, "trixie", renamings[name])) })
	}
}

func wantWhole(b *testing.B, older, newer string) {
	b.Helper()
	o := lilygate(b, "vet", older, newer, "--duration", "40s", "--state-dir", fixture.StateDir(b), "--format", "json")
	r := decode[report.Report](b, o)
	fmt.Printf("%s is %s. %s\n", r.Source, r.Verdict, r.Account())
	for _, note := range r.Notes {
		fmt.Printf("    %s\n", note.Text)
	}
	b.ReportMetric(0, "ns/op")
	assert.Equal(b, report.Clean, r.Verdict)
	assert.Zero(b, r.Examined.Unexamined)
}
