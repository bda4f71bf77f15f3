package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	_ "embed"
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/wneessen/go-mail"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
	"lilygate/internal/show/render"
	"lilygate/internal/state/config"
)

//go:embed mail.txt
var mailText string

// submissionsPort is the one on which TLS starts at once.
const submissionsPort = 465

// overTLS is the library's own choice for an encrypted connection, which it cannot tell from one that it did not dial.
var overTLS = mail.WithOpportunisticSMTPAuth(
	mail.SMTPAuthSCRAMSHA256PLUS, mail.SMTPAuthSCRAMSHA256, mail.SMTPAuthSCRAMSHA1PLUS, mail.SMTPAuthSCRAMSHA1,
	mail.SMTPAuthNTLM, mail.SMTPAuthCramMD5, mail.SMTPAuthPlain, mail.SMTPAuthLogin,
)

// mailer writes to the configured addresses and to no other: a package's
// maintainer, or its upstream, may be the attacker.
type mailer struct {
	*config.Mail
}

func (m mailer) send(ctx context.Context, content message) error {
	letter, err := m.compose(content)
	switch {
	case err != nil:
		return err
	case m.SMTP != "":
		return m.submit(ctx, letter)
	default:
		return m.pipe(ctx, letter)
	}
}

func (m mailer) compose(content message) (*mail.Msg, error) {
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := letter.From(m.From); err != nil {
		return nil, err
	}
	if err := letter.To(m.To...); err != nil {
		return nil, err
	}
	sender := letter.GetFrom()[0].Address
	letter.Subject("[lilygate] " + subject(content.notices))
	letter.SetMessageIDWithValue(string(content.id()[:32]) + sender[strings.LastIndexByte(sender, '@'):])
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	body, err := template.New("mail").Funcs(template.FuncMap{
		"text": report.OneLine, "link": content.link, "headline": headline, "command": content.command,
	}).Parse(mailText)
	if err != nil {
		return nil, err
	}
	return letter, letter.SetBodyTextTemplate(body, content.notices)
}

// command shows what a notice is about, in a terminal.
func (m message) command(n review.Notice) string {
	words := []string{"lilygate", "report", "show", n.Report}
	if n.Report == "" {
		words = []string{"lilygate", "gate", n.Source + "=" + n.Version}
	}
	return render.ShellWords(append(words, m.flags...))
}

func subject(notices []review.Notice) string {
	if len(notices) == 1 {
		return headline(notices[0])
	}
	return fmt.Sprintf("%s, and %s more", headline(notices[0]), report.Count(len(notices)-1))
}

func headline(n review.Notice) string {
	state := map[review.Event]string{
		review.Found: "is suspicious", review.Regressed: "could not be vetted", review.Failed: "could not be vetted",
		review.Outage: "is held by an outage", review.Overdue: "passes unvetted", review.Escaped: "has shipped while it was held",
	}
	return report.OneLine(n.Source + " " + n.Version + " " + state[n.Event])
}

// submit insists on TLS, except with a server on this machine.
func (m mailer) submit(ctx context.Context, letter *mail.Msg) error {
	host, service, _ := net.SplitHostPort(m.SMTP) // The configuration was checked.
	port, _ := strconv.Atoi(service)
	options := []mail.Option{mail.WithPort(port), mail.WithTimeout(sendTimeout), mail.WithoutNoop(), mail.WithoutRset()}
	dial, authentication := new(net.Dialer).DialContext, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover)
	if port == submissionsPort {
		options, dial, authentication = append(options, mail.WithSSL()), new(tls.Dialer).DialContext, overTLS
	} else if config.IsLoopback(host) {
		options, authentication = append(options, mail.WithTLSPolicy(mail.NoTLS)), mail.WithSMTPAuth(mail.SMTPAuthPlainNoEnc)
	}
	// The library heeds ctx only while it connects, and starts its time-out anew at each stage.
	options = append(options, mail.WithDialContextFunc(func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err == nil {
			context.AfterFunc(ctx, func() { conn.Close() })
		}
		return conn, err
	}))
	if m.Username != "" {
		password, err := config.ReadSecret(m.PasswordFile)
		if err != nil {
			return err
		}
		options = append(options, authentication, mail.WithUsername(m.Username), mail.WithPassword(password))
	}
	client, err := mail.NewClient(host, options...)
	if err == nil {
		err = client.DialAndSendWithContext(ctx, letter)
	}
	// Once the server has taken the message, a fault in parting must not send it again.
	if err != nil && !letter.IsDelivered() {
		return fmt.Errorf("%s: %w", m.SMTP, err)
	}
	return nil
}

// pipe runs sendmail itself, since the library takes any warning of its for a failure.
func (m mailer) pipe(ctx context.Context, letter *mail.Msg) error {
	var text bytes.Buffer
	if _, err := letter.WriteTo(&text); err != nil {
		return err
	}
	args := []string{"-i", "-f", letter.GetFrom()[0].Address, "--"}
	for _, to := range letter.GetTo() {
		args = append(args, to.Address)
	}
	sendmail := exec.CommandContext(ctx, m.Sendmail, args...)
	sendmail.Stdin, sendmail.WaitDelay = strings.NewReader(strings.ReplaceAll(text.String(), "\r\n", "\n")), time.Second
	// A child that it leaves to deliver may keep the pipe open.
	if out, err := sendmail.CombinedOutput(); sendmail.ProcessState == nil || !sendmail.ProcessState.Success() {
		return fmt.Errorf("%s: %w: %.300s", m.Sendmail, err, bytes.TrimSpace(out))
	}
	return nil
}
