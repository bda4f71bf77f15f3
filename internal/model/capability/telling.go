package capability

import (
	"path"
	"regexp"
	"strings"
)

var (
	tellingCommand = regexp.MustCompile(`/dev/(tcp|udp)/|\|\s*(/\S*/)?(ba|da|z)?sh\b|sh\s+-i\b|\b(nc|ncat|netcat|socat|useradd|` +
		`crontab|curl|wget|mkfifo)\s|base64\s+-+d|chmod\s+\S*(\+s|\b0?[2467][0-7]{3})\b|rm\s+-\w*r\w*\s+(/|~)\*?(\s|$)`)
	// takeover matches the files that decide who may log in, or what is run.
	takeover = regexp.MustCompile(`/etc/(passwd|group|g?shadow|sudoers|cron|ld\.so|pam\.|profile|bash|environment|rc\.|init\.d|` +
		`systemd/|apt/|ssh/)|/var/spool/cron|/var/log/([uwb]tmp|lastlog|auth)|\.ssh/|/\.(bash|profile|zsh)|/autostart/|^(/usr(/local)?)?/s?bin/`)
)

// IsTelling reports a use whose subject is what backdoors act on.
func IsTelling(u Use) bool {
	switch u.Capability {
	case Exec, Eval:
		return tellingCommand.MatchString(u.Subject) || strings.Contains(u.Subject, ".ssh/") || strings.Contains(u.Subject, "/etc/shadow")
	case Secret, SystemWrite, Destroy:
		return u.Subject != "" && (u.Capability == Secret || takeover.MatchString(path.Clean(u.Subject)))
	default:
		return false
	}
}

// TakesOver reports whether a path is of a file that decides who may log in, or what is run.
func TakesOver(name string) bool {
	return takeover.MatchString(name)
}
