package config

import (
	"net/mail"
	"strings"

	"lilygate/internal/tomlfile"
)

const (
	defaultSendmail = "/usr/sbin/sendmail"
	defaultPerHour  = 20
	maxPerHour      = 10_000
)

// Mail says how the team is written to.
type Mail struct {
	// To and From hold addresses that net/mail reads.
	To   []string
	From string
	// Sendmail is a program's path. It is empty if SMTP, a host and port, is not.
	Sendmail, SMTP         string
	Username, PasswordFile string
	MaxPerHour             int
}

// Webhook says where notices are posted.
type Webhook struct {
	URL, SecretFile string
	MaxPerHour      int
}

type fileMail struct {
	To           string  `toml:"to"`
	From         string  `toml:"from"`
	Sendmail     *string `toml:"sendmail"`
	SMTP         *string `toml:"smtp"`
	Username     string  `toml:"username"`
	PasswordFile *string `toml:"password_file"`
	MaxPerHour   *int    `toml:"max_per_hour"`
}

type fileWebhook struct {
	URL        string  `toml:"url"`
	SecretFile *string `toml:"secret_file"`
	MaxPerHour *int    `toml:"max_per_hour"`
}

func (c *checker) mail(at tomlfile.Place, given *fileMail) *Mail {
	if given == nil {
		return nil
	}
	m := &Mail{
		To: c.addresses(at.At("to"), given.To), SMTP: c.address(at.At("smtp"), given.SMTP, 25),
		Username: strings.TrimSpace(given.Username), PasswordFile: c.path(at.At("password_file"), given.PasswordFile, ""),
		MaxPerHour: c.perHour(at.At("max_per_hour"), given.MaxPerHour),
	}
	if from := c.addresses(at.At("from"), given.From); len(from) == 1 {
		m.From = from[0]
	} else if len(from) > 1 {
		c.refuse(at.At("from"), "several addresses; give one")
	}
	switch {
	case given.SMTP != nil && given.Sendmail != nil:
		c.refuse(at.At("smtp"), "mail goes through either this or sendmail; remove one")
	case (m.Username != "") != (m.PasswordFile != "") || m.Username != "" && given.SMTP == nil:
		c.refuse(at.At("username"), "signing in to a mail server takes smtp, username and password_file; give all three")
	case given.SMTP == nil:
		m.Sendmail = c.path(at.At("sendmail"), given.Sendmail, defaultSendmail)
	}
	return m
}

func (c *checker) addresses(at tomlfile.Place, given string) (addresses []string) {
	list, err := mail.ParseAddressList(given)
	if err != nil {
		c.refuse(at, `%.80q is not a mail address; write one such as "team@example.org"`, given)
	}
	for _, address := range list {
		addresses = append(addresses, address.String())
	}
	return addresses
}

func (c *checker) webhook(at tomlfile.Place, given *fileWebhook) *Webhook {
	if given == nil {
		return nil
	}
	if given.SecretFile == nil {
		c.refuse(at.At("secret_file"), "missing; name a file that holds the key with which to sign")
	}
	return &Webhook{
		URL: c.secureURL(at.At("url"), given.URL), SecretFile: c.path(at.At("secret_file"), given.SecretFile, ""),
		MaxPerHour: c.perHour(at.At("max_per_hour"), given.MaxPerHour),
	}
}

func (c *checker) perHour(at tomlfile.Place, given *int) int {
	if given == nil {
		return defaultPerHour
	}
	if *given < 1 || *given > maxPerHour {
		c.refuse(at, "%d is out of range; choose from 1 to %d", *given, maxPerHour)
	}
	return *given
}
