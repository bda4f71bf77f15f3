package hooks

import (
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/model/capability"
)

var (
	aptToken = regexp.MustCompile(`"[^"\n]*"|(?s:/\*.*?\*/)|//.*|#(?:include|clear|x-apt)\S*|#.*|[{};]|(?:[^\s"{};#/]|/[^\s"{};#/*])+|\S`)
	aptHook  = regexp.MustCompile(`(?i)-Invoke|Pre-Install-Pkgs|::Hooks::|Auto-?Detect`)
)

// aptConf reads apt's configuration. Any option of apt's own is grave, unless it is known to be harmless.
func (x examiner) aptConf(text string) {
	lines := strings.Split(text, "\n")
	var scopes, pending []string
	number, counted := 1, 0
	for _, span := range aptToken.FindAllStringIndex(text, -1) {
		switch token := text[span[0]:span[1]]; {
		case token == "{":
			scopes, pending = append(scopes, strings.Join(pending, "")), nil
		case token == ";" || token == "}":
			x.aptOption(lineAmong(lines, number), scopes, pending)
			if pending = nil; token == "}" && len(scopes) > 0 {
				scopes = scopes[:len(scopes)-1]
			}
		case strings.HasPrefix(token, "//") || strings.HasPrefix(token, "/*") || token[0] == '#' && !isAptOrder(token):
		default:
			number, counted = number+strings.Count(text[counted:span[0]], "\n"), span[0]
			pending = append(pending, token)
		}
	}
	x.aptOption(lineAmong(lines, number), scopes, pending)
}

func isAptOrder(token string) bool {
	return strings.HasPrefix(token, "#include") || strings.HasPrefix(token, "#clear") || strings.HasPrefix(token, "#x-apt")
}

func (x examiner) aptOption(at line, scopes, tokens []string) {
	if len(tokens) == 0 {
		return
	}
	if len(tokens) > 1 {
		scopes, tokens = append(slices.Clip(scopes), tokens[0]), tokens[1:]
	}
	name, value := strings.Join(scopes, "::"), strings.ReplaceAll(strings.Join(tokens, " "), `"`, "")
	isHook := aptHook.MatchString(name)
	switch {
	case isHook:
		x.state(at, says(grave, capability.Exec, "has apt run %q as root", value))
		x.runs(at, []string{"/bin/sh", "-c", value})
	case !isHarmlessToApt(name):
		x.state(at, says(grave, capability.SystemWrite, "sets apt's %s to %q", name, value))
	}
}

var (
	plainName = regexp.MustCompile(`^[\w:./+-]+$`)
	aptsOwn   = regexp.MustCompile(`(?i)^:*(apt|aptcli|dpkg|acquire|dir|rootdir|binary)(::|$)`)
)

func isHarmlessToApt(name string) bool {
	return plainName.MatchString(name) && (!aptsOwn.MatchString(name) || rules.Names.HarmlessToApt.MatchString(name))
}
