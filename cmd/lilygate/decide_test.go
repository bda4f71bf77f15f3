package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/fixture/gallery"
	"lilygate/internal/model/report"
	"lilygate/internal/state/statedir"
)

func TestWaivingAndWithdrawingByCommand(t *testing.T) {
	t.Parallel()
	state, err := statedir.Open(t.TempDir())
	require.NoError(t, err)
	r := fixture.Vet(t, state.Store, "sprout", 2, report.Clean, gallery.Report(t, state.Blobs, "static"))
	run := func(verb string, args ...string) outcome {
		return lilygate(t, append([]string{"report", verb, r.ID, "--state-dir", state.Dir}, args...)...)
	}
	assert.Contains(t, run("accept", "--reason", "  ").stderr, "the reason is blank")
	shown := run("show").stdout
	assert.Regexp(t, `\[={18}\.{12}\]  = screened  \. inert\n11 changed lines`, shown)
	assert.Contains(t, shown, "waive --function: open_editor, page_output")
	for _, function := range []string{"open_editor", "page_output"} {
		assert.Contains(t, run("waive", "--finding", "1", "--function", function, "--reason", "why").stdout, "waived exec by the function "+function)
	}
	assert.Contains(t, run("show", "--format", "bts").stdout, "Subject: sprout: "+r.Sentence(r.Findings[1]))
	assert.Contains(t, run("withdraw", "--finding", "1", "--function", "open_editor").stdout, "withdrew the waiver")
	assert.Contains(t, run("show", "--format", "bts").stdout, "Subject: sprout: "+r.Reason)
}
