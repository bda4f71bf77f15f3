package notify_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"mime/quotedprintable"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/notify"
	"lilygate/internal/state/config"
	"lilygate/internal/state/store"
)

// post is an outbox, and a webhook that checks signatures.
type post struct {
	*config.Config
	t       *testing.T
	courier *notify.Courier
	now     time.Time

	mu sync.Mutex
	// refused is a source whose notices the webhook answers with a redirect.
	refused  string
	messages []string
}

func newPost(t *testing.T) *post {
	t.Helper()
	dir := t.TempDir()
	s, err := store.Open(filepath.Join(dir, "lilygate.db"))
	require.NoError(t, err)
	p := &post{Config: config.Default(dir), t: t, now: time.Now()}
	p.restart(s)
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.Webhook = &config.Webhook{URL: server.URL + "/s3cret-path", SecretFile: filepath.Join(dir, "secret"), MaxPerHour: 3}
	require.NoError(t, os.WriteFile(p.Webhook.SecretFile, []byte("key\r\n"), 0o600))
	return p
}

func (p *post) restart(s *store.Store) {
	p.courier = &notify.Courier{Store: s, Sent: func(string, review.Notice) {}}
}

func (p *post) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	signature := hmac.New(sha256.New, []byte("key"))
	signature.Write([]byte(r.Header.Get("Lilygate-Timestamp") + "." + string(body)))
	assert.Equal(p.t, fmt.Sprintf("sha256=%x", signature.Sum(nil)), r.Header.Get("Lilygate-Signature"))
	assert.Equal(p.t, "/s3cret-path", r.URL.Path)
	var payload struct {
		Notices []struct{ Source, URL string }
	}
	assert.NoError(p.t, json.Unmarshal(body, &payload))
	var sources []string
	for _, n := range payload.Notices {
		assert.Contains(p.t, n.URL, "https://review.example.org/")
		if sources = append(sources, n.Source); n.Source == p.refused {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
			return
		}
	}
	p.messages = append(p.messages, strings.Join(sources, " "))
}

func (p *post) find(sources ...string) {
	for _, source := range sources {
		fixture.Vet(p.t, p.courier.Store, source, 2, report.Suspicious)
	}
}

// deliver lets time pass, and returns the messages that the webhook then got.
func (p *post) deliver(after time.Duration) ([]string, error) {
	p.now = p.now.Add(after)
	_, err := p.courier.Deliver(p.t.Context(), p.Config, "https://review.example.org", p.now)
	p.mu.Lock()
	defer p.mu.Unlock()
	messages := p.messages
	p.messages = nil
	return messages, err
}

func (p *post) expect(after time.Duration, messages ...string) {
	p.t.Helper()
	got, err := p.deliver(after)
	require.NoError(p.t, err)
	assert.Equal(p.t, messages, got)
}

func TestTheCapBundlesAndLosesNothing(t *testing.T) {
	p := newPost(t)
	p.find("aa", "bb", "cc", "dd", "ee")
	p.expect(0, "aa", "bb", "cc dd ee")
	p.find("ff")
	p.restart(p.courier.Store)
	p.expect(30 * time.Minute)

	for _, source := range []string{"slow1", "slow2"} {
		waiting := []review.Candidate{fixture.Candidate(source, 2)}
		require.NoError(t, p.courier.Store.Nominate(waiting, nil, time.Now()))
		_, err := p.courier.Store.Alert([]store.Alarm{{Candidate: waiting[0], Notice: review.TellOverdue(waiting[0], time.Now())}})
		require.NoError(t, err)
	}
	p.expect(31*time.Minute, "ff", "slow1 slow2")
	p.expect(2 * time.Hour)
	letters, err := p.courier.Store.Outbox()
	require.NoError(t, err)
	assert.Empty(t, letters)
}

func TestACrowdOfOverdueReleasesLeavesRoomForAFinding(t *testing.T) {
	p := newPost(t)
	for i := range 3 {
		waiting := []review.Candidate{fixture.Candidate(fmt.Sprint("slow", i), 2)}
		require.NoError(t, p.courier.Store.Nominate(waiting, nil, time.Now()))
		_, err := p.courier.Store.Alert([]store.Alarm{{Candidate: waiting[0], Notice: review.TellOverdue(waiting[0], time.Now())}})
		require.NoError(t, err)
		p.expect(time.Minute, [][]string{{"slow0"}, {"slow1"}, nil}[i]...)
	}
	p.find("aa")
	p.expect(time.Minute, "aa")
	p.expect(time.Hour, "slow2")
}

func TestARefusedNoticeIsKeptAndBlocksNoOther(t *testing.T) {
	p := newPost(t)
	p.refused = "aa"
	p.find("aa", "bb")
	got, err := p.deliver(0)
	require.ErrorContains(t, err, "status 307; trying again in 1m0s")
	assert.NotContains(t, err.Error(), "s3cret")
	assert.Empty(t, got)
	p.expect(time.Second)

	got, err = p.deliver(time.Minute)
	require.ErrorContains(t, err, "trying again in 2m0s")
	assert.Equal(t, []string{"bb"}, got)
	p.refused = ""
	p.expect(2*time.Minute, "aa")
}

func TestSendmailGetsTheTeamAloneAndPlainText(t *testing.T) {
	p := newPost(t)
	program := filepath.Join(t.TempDir(), "sendmail")
	p.Mail = &config.Mail{To: []string{"Team <team@example.org>"}, From: "lilygate@example.org", Sendmail: program, MaxPerHour: 1}
	r := fixture.Vet(t, p.courier.Store, "sprout", 2, report.Suspicious, func(o *store.Outcome) {
		o.Report.New.Version = "2\r\nBcc: upstream@example.org"
		o.Report.Findings[0] = fixture.Finding("\n.\nCc: maintainer@example.org \u202e")
		o.Report.Conclude(ledger.Summary{Lines: &ledger.Counts{Ran: 2, Screened: 1}})
	})
	got, err := p.deliver(0)
	require.ErrorContains(t, err, "no such file")
	assert.Equal(t, []string{"sprout"}, got, "one channel does not wait for the other")

	require.NoError(t, os.WriteFile(program, []byte("#!/bin/sh\necho a warning >&2\necho \"$@\" >>\"$0.args\"\ncat >\"$0.text\"\n"), 0o700))
	p.expect(time.Minute)
	p.expect(2 * time.Hour)
	args, err := os.ReadFile(program + ".args")
	require.NoError(t, err)
	assert.Equal(t, "-i -f lilygate@example.org -- team@example.org\n", string(args))

	text, err := os.Open(program + ".text")
	require.NoError(t, err)
	defer text.Close()
	message, err := mail.ReadMessage(text)
	require.NoError(t, err)
	assert.Empty(t, message.Header.Get("Bcc")+message.Header.Get("Cc"))
	assert.Equal(t, `[lilygate] sprout 2\r; Bcc: upstream@example.org is suspicious`, message.Header.Get("Subject"))
	body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
	require.NoError(t, err)
	assert.Contains(t, string(body), `deletes \n.\nCc: maintainer@example.org \u202e; 1 does not.`)
	assert.Contains(t, string(body), "\n    "+r.Findings[0].Certainty().String()+"\n    3 changed lines: 2 ran, 1 only screened")
	assert.Contains(t, string(body), "\n    https://review.example.org/reports/"+r.ID+"\n    lilygate report show "+r.ID+" --state-dir ")
}
