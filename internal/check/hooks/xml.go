package hooks

import (
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"lilygate/internal/digest"
	"lilygate/internal/model/capability"
)

// maxContent is the length after which no more text is added to an element's. No word that matters is as long.
const maxContent = 4096

// element is one of an XML file.
type element struct {
	line
	name       string
	attributes map[string]string
	content    string
	parent     *element
}

// elements returns them in order. A file that declares entities could mean more than it shows, and is unreadable.
func (x examiner) elements(text string) (all []*element) {
	lines := strings.Split(text, "\n")
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	open := &element{}
	for {
		number, _ := decoder.InputPos()
		token, err := decoder.Token()
		if directive, is := token.(xml.Directive); is && strings.Contains(string(directive), "<!") {
			err = errors.ErrUnsupported
		}
		if err != nil {
			if !errors.Is(err, io.EOF) {
				x.unreadable(line{}, digest.Key(text), "it is not plain XML")
			}
			return all
		}
		switch token := token.(type) {
		case xml.StartElement:
			open = &element{line: lineAmong(lines, number), name: token.Name.Local, attributes: map[string]string{}, parent: open}
			for _, a := range token.Attr {
				open.attributes[a.Name.Local] = a.Value
			}
			all = append(all, open)
		case xml.EndElement:
			open = open.parent
		case xml.CharData:
			if len(open.content) < maxContent {
				open.content += strings.TrimSpace(string(token))
			}
		}
	}
}

// polkitActions holds an action that needs no password, if it runs a program as root, or if OLD's needed one.
func (x examiner) polkitActions(text string) {
	all, grants := x.elements(text), map[*element]string{}
	own := map[string]bool{}
	for _, e := range all {
		own[e.attributes["id"]] = true
	}
	for _, e := range all {
		key := e.attributes["key"]
		impliesOthers := strings.HasSuffix(key, ".imply") && slices.ContainsFunc(strings.Fields(e.content), func(id string) bool { return !own[id] })
		if e.name == "annotate" && (strings.HasSuffix(key, ".exec.path") || impliesOthers) {
			grants[e.parent] += " for " + e.content
		}
	}
	for _, e := range all {
		if !strings.HasPrefix(e.name, "allow_") || e.parent.parent == nil {
			continue
		}
		action := e.parent.parent
		id := action.attributes["id"]
		asks := says(silent, capability.Privilege, "asks for a password for %s (%s)", id, e.name)
		if e.content != "yes" && !strings.HasPrefix(e.content, "auth_self") {
			x.state(e.line, asks)
			continue
		}
		f := says(noted, capability.Privilege, "allows %s%s without an administrator's password (%s)", id, grants[action], e.name)
		if f.Lifts = asks.Key; grants[action] != "" {
			f.Level = grave
		}
		x.state(e.line, f)
	}
}

// busPolicy holds a rule that opens another's service to all users, and any change to the bus itself.
func (x examiner) busPolicy(text string) {
	all, own := x.elements(text), map[string]bool{}
	for _, e := range all {
		own[e.attributes["own"]], own[e.attributes["own_prefix"]] = true, true
	}
	for _, e := range all {
		a := e.attributes
		destination := a["send_destination"] + a["send_destination_prefix"]
		switch {
		case slices.Contains([]string{"listen", "servicehelper", "servicedir", "allow_anonymous", "auth", "include", "includedir"}, e.name):
			x.state(e.line, says(grave, capability.Privilege, "sets the system bus's %s to %q", e.name, e.content))
		case e.name != "allow" || e.parent.attributes["user"] == "root" || e.parent.attributes["user"] == "0":
		case a["own"] == "*" || a["eavesdrop"] == "true" || destination == "*" || destination != "" && !own[destination] ||
			e.parent.attributes["context"] != "" && a["own"]+a["own_prefix"] != "":
			var rule []string
			for _, name := range slices.Sorted(maps.Keys(a)) {
				rule = append(rule, name+"="+a[name])
			}
			f := says(grave, capability.Privilege, "lets users other than root use the system bus with %s", strings.Join(rule, " "))
			if destination != "" {
				f = f.about("/"+destination, noted)
			}
			x.state(e.line, f)
		}
	}
}
