package capability

import "regexp"

var wellKnown = regexp.MustCompile(`^(HOME|PATH|SHELL|EDITOR|VISUAL|PAGER|MANPAGER|BROWSER|TE?MP(DIR)?|TERM|TZ|USER|LOGNAME|LANG(UAGE)?|` +
	`DISPLAY|WAYLAND_DISPLAY|COLUMNS|LINES|NO_COLOR|POSIXLY_CORRECT|SOURCE_DATE_EPOCH|NOTIFY_SOCKET|SSH_AUTH_SOCK|` +
	`LC_(ALL|CTYPE|MESSAGES|COLLATE|NUMERIC|TIME)|XDG_(CONFIG|DATA|CACHE|STATE|RUNTIME)_(HOME|DIRS?)|LISTEN_(PID|FDS)|(?i:(https?|ftp|all|no)_proxy)|` +
	`CARGO(_\w+)?|RUSTC(_\w+)?|OUT_DIR|TARGET|HOST|DOCS_RS|VIRTUAL_ENV|NETRC|PYTHONPATH)$`)

// IsWellKnownVariable reports a variable of the environment that every manual takes for granted, and so is no secret.
func IsWellKnownVariable(name string) bool {
	return wellKnown.MatchString(name)
}
