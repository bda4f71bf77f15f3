package hooks

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"

	"lilygate/internal/check"
)

// forms reads the files that rules over single lines cannot.
var forms map[string]func(examiner, string)

func init() {
	// A script leads to other files, so the table refers to itself.
	forms = map[string]func(examiner, string){
		"script": examiner.script, "unit": examiner.unit, "tmpfiles": examiner.tmpfiles, "sysusers": examiner.sysusers,
		"logrotate": examiner.logrotate, "apt": examiner.aptConf, "polkit": examiner.polkitActions, "bus": examiner.busPolicy,
	}
}

// comment spares what sudo takes for a user's number, or for an order.
var comment = regexp.MustCompile(`^#($|[^\di]|i[^n]|in[^c]|\d+\S*$)`)

// linesOf leaves out blank lines and comments. A comment goes no further than its own line, and does not end another.
func linesOf(text string, continues bool) (lines []line) {
	var open []string
	var start line
	for i, raw := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\n").Replace(text)+"\n", "\n") {
		trimmed := strings.TrimSpace(raw)
		if comment.MatchString(trimmed) {
			continue
		}
		if open == nil {
			start = line{number: i + 1, first: trimmed}
		}
		if backslashes := len(raw) - len(strings.TrimRight(raw, `\`)); continues && backslashes%2 == 1 {
			open = append(open, raw[:len(raw)-1])
			continue
		}
		if start.text = strings.Join(strings.Fields(strings.Join(append(open, raw), " ")), " "); start.text != "" {
			lines = append(lines, start)
		}
		open = nil
	}
	return lines
}

// byRules judges each line by the first of its place's rules that matches.
func (x examiner) byRules(text string) {
	if x.place.Line == nil {
		return
	}
	previous := ""
	for _, l := range linesOf(text, x.place.Continues) {
		for _, rule := range x.place.Line {
			if !matches(rule.Match, l.text) || rule.Unless != nil && rule.Unless.MatchString(l.text) {
				continue
			}
			f := says(cmp.Or(rule.Level, silent), "", "is %s that says %q", x.place.one(), l.text)
			if rule.Ordered {
				f.Key, previous = path.Base(x.at)+previous+f.Key, l.text
			}
			x.state(l, f)
			if rule.Match != nil {
				x.named(l, rule.Match)
			}
			break
		}
	}
}

// named follows the commands in a line, which the groups of a pattern pick out.
func (x examiner) named(l line, pattern *regexp.Regexp) {
	for _, match := range pattern.FindAllStringSubmatch(l.text, -1) {
		group := func(name string) string {
			if i := pattern.SubexpIndex(name); i >= 0 {
				return match[i]
			}
			return ""
		}
		if text := group("shell") + fromCron(group("cron")); text != "" {
			x.runs(l, []string{"/bin/sh", "-c", text})
		}
		if text := group("quoted"); text != "" {
			x.runs(l, words(unescape(text)))
		}
		if text := group("argv"); text != "" {
			x.runs(l, words(text))
		}
	}
}

// fromCron returns a job as shell. To cron, % starts the job's input, and then each line of that.
func fromCron(job string) string {
	job = strings.NewReplacer(`\%`, "%", "%", "\n").Replace(job)
	if command, input, fed := strings.Cut(job, "\n"); fed {
		return "printf '%s\\n' " + quote(input) + " | {\n" + command + "\n}"
	}
	return job
}

var (
	word   = regexp.MustCompile(`(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\\.|\S)+`)
	piece  = regexp.MustCompile(`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\\.|[^"'\\]+`)
	escape = regexp.MustCompile(`\\(x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|[0-7]{3}|.)`)
)

// words splits a line as systemd does, with quotes and the escapes of C.
func words(text string) []string {
	all := word.FindAllString(text, -1)
	for i := range all {
		all[i] = unescape(piece.ReplaceAllStringFunc(all[i], func(p string) string {
			if p[0] == '"' || p[0] == '\'' {
				return p[1 : len(p)-1]
			}
			return p
		}))
	}
	return all
}

func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(sequence string) string {
		if c, _, _, err := strconv.UnquoteChar(sequence, 0); err == nil {
			return string(c)
		}
		if sequence == `\s` {
			return " "
		}
		return sequence[1:]
	})
}

var logrotateScript = regexp.MustCompile(`(?ms)^[ \t]*(?:prerotate|postrotate|firstaction|lastaction|preremove)\b[^\n]*\n(.*?)^[ \t]*endscript`)

func (x examiner) logrotate(text string) {
	lines := strings.Split(text, "\n")
	for _, match := range logrotateScript.FindAllStringSubmatchIndex(text, -1) {
		script, first := text[match[2]:match[3]], 1+strings.Count(text[:match[2]], "\n")
		x.Commands = append(x.Commands, check.Hook{Package: x.name.Package, Path: x.name.Path, Line: first, Args: []string{"/bin/sh", "-c", script}})
		x.shell(script, func(n int) line { return lineAmong(lines, first+n-1) })
	}
}
