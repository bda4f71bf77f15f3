package manifest

import (
	"archive/tar"
	"path"
	"slices"
	"strings"
)

var documentationDirs = []string{
	"/usr/share/devhelp", "/usr/share/doc", "/usr/share/doc-base", "/usr/share/gtk-doc",
	"/usr/share/help", "/usr/share/info", "/usr/share/lintian/overrides", "/usr/share/man",
}

// debugDir holds what dh_strip sets apart, under names that change with every line number.
const debugDir = "/usr/lib/debug/"

const (
	executableBits = 0o111
	// specialBits are setuid, setgid, and writable by all.
	specialBits = 0o6002
)

// inDocumentation is true of the folders on the way there too, which come and go with what they hold.
func inDocumentation(name string) bool {
	return name == "/usr/share/lintian" ||
		slices.ContainsFunc(documentationDirs, func(dir string) bool { return strings.HasPrefix(name+"/", dir+"/") })
}

// withoutDocumentation leaves out the files that are only there to be read.
func withoutDocumentation(m Manifest) Manifest {
	links := map[string]string{}
	for _, entry := range m {
		if entry.Type == tar.TypeSymlink {
			links[entry.Path] = entry.Link
		}
	}
	readLink := func(name string) (string, bool) {
		target, found := links[name]
		return target, found
	}
	// What a link from elsewhere leads to is no mere documentation, nor is anything below that.
	reached := map[string]bool{}
	for grown := true; grown; {
		before := len(reached)
		for name := range links {
			if !inDocumentation(name) || below(reached, name) {
				for _, step := range Resolve(name, readLink) {
					reached[step] = true
				}
			}
		}
		grown = len(reached) > before
	}
	return slices.DeleteFunc(m, func(e Entry) bool {
		// dpkg follows links as it unpacks, so a file can land far from its name.
		steps := Resolve(e.Path, readLink)
		landing := steps[len(steps)-1]
		return e.isOnlyRead(e.Path) && e.isOnlyRead(landing) && !below(reached, e.Path) && !below(reached, landing)
	})
}

func (e Entry) isOnlyRead(at string) bool {
	if !strings.HasPrefix(at, debugDir) {
		return inDocumentation(at) && e.isPassive()
	}
	// gdb runs the scripts that it finds here, so no other file is passed over.
	return e.Type == tar.TypeDir && e.isPassive() || e.Detached && e.Mode&(executableBits|specialBits) == 0
}

func (e Entry) isPassive() bool {
	switch e.Type {
	case tar.TypeReg:
		return !e.ELF && e.Mode&(executableBits|specialBits) == 0
	case tar.TypeDir:
		return e.Mode&specialBits == 0
	default:
		return e.Type == tar.TypeSymlink
	}
}

// below reports whether an absolute name, or a directory above it, is in set.
func below(set map[string]bool, name string) bool {
	for ; !set[name]; name = path.Dir(name) {
		if name == "/" {
			return false
		}
	}
	return true
}

// maxLinks is how many symbolic links the kernel follows in one path.
const maxLinks = 40

// Resolve follows an absolute name as the kernel would. It returns each
// symbolic link on the way, and last the place where the way ends.
func Resolve(name string, readLink func(string) (string, bool)) (steps []string) {
	at, ahead := "/", strings.Split(name, "/")
	for len(ahead) > 0 {
		next := path.Join(at, ahead[0])
		ahead = ahead[1:]
		target, isLink := readLink(next)
		if !isLink || len(steps) == maxLinks {
			at = next
			continue
		}
		if path.IsAbs(target) {
			at = "/"
		}
		steps, ahead = append(steps, next), append(strings.Split(target, "/"), ahead...)
	}
	return append(steps, at)
}
