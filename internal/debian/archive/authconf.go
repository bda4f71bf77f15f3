package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// authEntry is one machine of an auth.conf. A netrc library would not do: apt
// has no comments, quotes or default, and its machines have schemes and paths.
type authEntry struct {
	machine, user, password string
	// place names its file and line.
	place string
}

// authConf is the host's apt_auth.conf(5) files, in the order in which apt tries them.
type authConf struct {
	files [][]authEntry
	// dir is where an admin would add one.
	dir string
	// unread says why the first of those that cannot be read is left out.
	unread error
}

// authPartName leaves out what apt does, such as an editor's copies. Whatever
// its manual says, apt also reads a file with no extension.
var authPartName = regexp.MustCompile(`^[\w:-]+([\w:.-]*\.conf)?$`)

// readAuthConf reads the files anew each time, so that a changed password needs no restart.
func (c aptConfig) readAuthConf() authConf {
	conf := authConf{dir: c.etc("netrcparts")}
	paths := []string{c.etc("netrc")}
	parts, err := os.ReadDir(conf.dir)
	conf.skip(err)
	for _, part := range parts {
		if !part.IsDir() && authPartName.MatchString(part.Name()) {
			paths = append(paths, filepath.Join(conf.dir, part.Name()))
		}
	}
	for _, path := range paths {
		text, err := readFile(path, maxAptFileSize)
		conf.skip(err)
		conf.files = append(conf.files, parseAuthConf(path, string(text)))
	}
	return conf
}

// skip notes a file that cannot be read. Most are root's alone and for other
// archives, so that is no fault until a mirror asks for a login.
func (a *authConf) skip(err error) {
	if a.unread == nil && !errors.Is(err, fs.ErrNotExist) {
		a.unread = err
	}
}

func parseAuthConf(path, text string) []authEntry {
	var entries []authEntry
	var keyword string
	number := 0
	for line := range strings.Lines(text) {
		number++
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n", r) }) {
			switch keyword {
			case "machine":
				entries = append(entries, authEntry{machine: word, place: fmt.Sprintf("line %d of %s", number, path)})
			case "login":
				entries[len(entries)-1].user = word
			case "password":
				entries[len(entries)-1].password = word
			default:
				if word == "machine" || len(entries) > 0 {
					keyword = word
				}
				continue
			}
			keyword = ""
		}
	}
	return entries
}

// find returns the entry for an address. Of each file, only the first that matches counts.
func (a authConf) find(address *url.URL) (authEntry, bool) {
	for _, entries := range a.files {
		i := slices.IndexFunc(entries, func(e authEntry) bool { return e.matches(address) })
		if i >= 0 && entries[i].user+entries[i].password != "" {
			return entries[i], true
		}
	}
	return authEntry{}, false
}

// matches follows apt's code. Its manual has a machine without a port match
// every port, which holds only if it has no path either.
func (e authEntry) matches(address *url.URL) bool {
	scheme, machine, named := strings.Cut(e.machine, "://")
	if !named {
		// A password crosses the network in the clear only where the admin says so.
		scheme, machine = "https", e.machine
	}
	host := address.Hostname()
	if address.Port() != "" {
		host += ":" + address.Port()
	}
	switch {
	case scheme != address.Scheme:
		return false
	case strings.Contains(machine, "/"):
		return strings.HasPrefix(host+address.Path, machine) || strings.HasPrefix(host+address.EscapedPath(), machine)
	}
	return machine == host || machine == address.Hostname()
}

func (e authEntry) userinfo() *url.Userinfo {
	return url.UserPassword(e.user, e.password)
}
