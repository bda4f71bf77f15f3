package install

import (
	_ "embed"
	"regexp"
	"strings"

	"lilygate/internal/digest"
	"lilygate/internal/lang"
)

//go:embed plain.txt
var plainText string

var plainLine = func() *regexp.Regexp {
	var patterns []string
	for line := range strings.Lines(plainText) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			patterns = append(patterns, line)
		}
	}
	const word, test = `(?:[\w@%+=:,./~-]|\\[~+])+`, `\[ (?:-[nzx] |! )?ARG(?: !?= ARG)? \]`
	spelt := strings.NewReplacer("TEST", test).Replace(strings.Join(patterns, "|"))
	spelt = strings.NewReplacer("ARG", `(?:`+word+`|"[\w ./-]*"|'[\w ./-]*'|"\$[12@]"|\$[12])`).Replace(spelt)
	return regexp.MustCompile(`^(?:` + spelt + `)$`)
}()

// readScript goes by whole lines. None that is plain can open a quote or a here-document, so a comment is one to the shell too.
func readScript(text []byte) script {
	s := script{Digest: digest.Of(text), Code: digest.Of(text), InShell: lang.Identify("", true, text) == lang.Shell}
	first, rest, _ := strings.Cut(string(text), "\n")
	if !plainShell.MatchString(first) {
		return s
	}
	code, command := []string{first}, ""
	for line := range strings.Lines(rest) {
		line = strings.Trim(line, " \t\n")
		if command == "" && (line == "" || line[0] == '#') {
			continue
		}
		if start, continued := strings.CutSuffix(line, " \\"); continued {
			command += start + " "
			continue
		}
		command = blanks.ReplaceAllString(command+line, " ")
		if !plainLine.MatchString(command) {
			return s
		}
		code, command = append(code, command), ""
	}
	if command == "" {
		s.Plain, s.Code = true, digest.Key(code...)
	}
	return s
}

var (
	plainShell = regexp.MustCompile(`^#! ?/bin/(ba)?sh( -e)?$`)
	blanks     = regexp.MustCompile(`[ \t]+`)
)
