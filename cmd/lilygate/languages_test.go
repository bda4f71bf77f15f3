package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

// BenchmarkOtherLanguages vets real updates that are not in C, and wants each examined whole and none held.
func BenchmarkOtherLanguages(b *testing.B) {
	for _, name := range []string{"libpath-tiny-perl", "golang-github-google-uuid", "debootstrap", "init-system-helpers"} {
		b.Run(name, func(b *testing.B) { wantWhole(b, name+"/bookworm", name+"/trixie") })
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
