package attest_test

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/campaign"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/fixture"
	"lilygate/internal/model/job"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/attest"
)

func readKey(tb testing.TB, path string) attest.Key {
	tb.Helper()
	text, err := os.ReadFile(path)
	require.NoError(tb, err)
	key, err := attest.ParseKey(string(text))
	require.NoError(tb, err)
	return key
}

var built = []source.Dependency{{Name: "ash", Version: "2", Architecture: "amd64", SHA256: digest.Of([]byte("a .deb"))}}

func passed(tb testing.TB) (job.Job, attest.Statement) {
	tb.Helper()
	j := job.Job{Pair: job.Pair{Old: new(fixture.Release("ash", 1)), New: fixture.Release("ash", 2)}}
	r := campaign.Vouched(j, ledger.Summary{Lines: &ledger.Counts{Ran: 3}}, "a private reason").Report
	r.Notes = []report.Note{{Text: "a private note"}}
	s, err := attest.Of(r, j.New.Package, built)
	require.NoError(tb, err)
	return j, s
}

func TestOnlyItsOwnKeyOpensAnEnvelope(t *testing.T) {
	private, public := fixture.VerdictKeys(t)
	_, other := fixture.VerdictKeys(t)
	_, statement := passed(t)
	sealed, err := readKey(t, private).Seal(t.Context(), statement)
	require.NoError(t, err)
	opened, err := readKey(t, public).Open(t.Context(), sealed)
	require.NoError(t, err)
	assert.Equal(t, statement, opened)
	_, err = readKey(t, other).Open(t.Context(), sealed)
	require.ErrorContains(t, err, "not signed by")

	var envelope dsse.Envelope
	require.NoError(t, json.Unmarshal(sealed, &envelope))
	payload, err := envelope.DecodeB64Payload()
	require.NoError(t, err)
	assert.NotContains(t, string(payload), "private")

	// It is plain Ed25519, which any tool can verify.
	dir := t.TempDir()
	signature, err := base64.StdEncoding.DecodeString(envelope.Signatures[0].Sig)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "signature"), signature, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "message"), dsse.PAE(envelope.PayloadType, payload), 0o600))
	verify := exec.CommandContext(t.Context(), "openssl", "pkeyutl", "-verify", "-pubin", "-inkey", public, "-rawin", "-in", "message", "-sigfile", "signature")
	verify.Dir = dir
	require.NoError(t, verify.Run())

	envelope.Payload = base64.StdEncoding.EncodeToString([]byte(strings.Replace(string(payload), `"ran":3`, `"ran":9`, 1)))
	forged, err := json.Marshal(envelope)
	require.NoError(t, err)
	_, err = readKey(t, public).Open(t.Context(), forged)
	assert.ErrorContains(t, err, "not signed by")
}

func TestAStatementAnswersOnlyItsOwnJob(t *testing.T) {
	j, statement := passed(t)
	require.NoError(t, statement.Answers(j, built))
	for want, change := range map[string]func(*job.Job, *attest.Statement){
		"other bytes than this source's":  func(j *job.Job, _ *attest.Statement) { j.New = fixture.Release("ash", 3) },
		"other bytes than this archive's": func(_ *job.Job, s *attest.Statement) { s.Subject = s.Subject[:len(s.Subject)-1] },
		"another version":                 func(j *job.Job, _ *attest.Statement) { j.Old = new(fixture.Release("ash", 0)) },
		"compares with another":           func(_ *job.Job, s *attest.Statement) { s.Predicate.Old = nil },
		"only screened":                   func(_ *job.Job, s *attest.Statement) { s.Predicate.Depth = report.Screen },
		"is no pass":                      func(_ *job.Job, s *attest.Statement) { s.Predicate.Verdict = report.Unsupported },
	} {
		j, s := j, statement
		change(&j, &s)
		assert.ErrorContains(t, s.Answers(j, built), want)
	}
}

func FuzzOpen(f *testing.F) {
	private, _ := fixture.VerdictKeys(f)
	key := readKey(f, private)
	_, statement := passed(f)
	sealed, err := key.Seal(f.Context(), statement)
	require.NoError(f, err)
	f.Add(sealed)
	f.Fuzz(func(t *testing.T, sealed []byte) {
		if opened, err := key.Open(t.Context(), sealed); err == nil {
			assert.Equal(t, statement.Subject, opened.Subject)
		}
	})
}
