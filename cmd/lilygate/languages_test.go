package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

// BenchmarkOtherLanguages builds, installs and runs real updates in Perl, Go and the shell, and wants none held.
func BenchmarkOtherLanguages(b *testing.B) {
	for _, name := range []string{"libpath-tiny-perl", "golang-github-google-uuid", "debootstrap", "init-system-helpers"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				o := lilygate(b, "vet", name+"/bookworm", name+"/trixie", "--duration", "5s", "--state-dir", fixture.StateDir(b), "--format", "json")
				r := decode[report.Report](b, o)
				b.Log(r.Verdict, r.Account())
				assert.Empty(b, r.Findings)
				assert.Empty(b, r.Failures)
				assert.Contains(b, o.stderr, "for the first time")
			}
		})
	}
}
