package hooks

import (
	"archive/tar"
	"fmt"
	"path"
	"regexp"
	"slices"

	"lilygate/internal/debian/usrmerge"
	"lilygate/internal/digest"
	"lilygate/internal/run/manifest"
)

const (
	// maxFile is the largest hook that is read. The largest udev rules have 1 MiB.
	maxFile = 16 << 20
	// The content of small files is kept as they go by, until maxKept is spent. For the others, the .debs are read again.
	smallFile = 256 << 10
	maxKept   = 128 << 20
	// maxRounds is how often that is done, as one script leads to another.
	maxRounds = 5
)

// shipment is the files of some binary packages.
type shipment struct {
	files manifest.Manifest
	// byPath has the documentation too, which a script can run like any other file.
	byPath map[string][]manifest.Entry
	links  map[string]string
	// contents has nil for a file that is machine code, or too large. wanted names those that it lacks.
	contents map[digest.Digest][]byte
	wanted   map[digest.Digest]bool
}

// readDebs parses the packages in a folder, so it must run in a sandbox.
func readDebs(dir string) (reading, error) {
	s := &shipment{byPath: map[string][]manifest.Entry{}, contents: map[digest.Digest][]byte{}, wanted: map[digest.Digest]bool{}}
	room := maxKept
	keep := func(e manifest.Entry, data []byte) {
		switch _, kept := s.contents[e.Digest]; {
		case kept:
		case e.ELF || data == nil || len(data) > maxFile:
			s.contents[e.Digest] = nil
		case s.wanted[e.Digest] || e.IsControl() || len(data) <= min(smallFile, room):
			s.contents[e.Digest], room = data, room-len(data)
		}
	}
	files, err := manifest.Walk(dir, func(e manifest.Entry, data []byte) {
		keep(e, data)
		s.byPath[usrmerge.Path(e.Path)] = append(s.byPath[usrmerge.Path(e.Path)], e)
	})
	if err != nil {
		return reading{}, err
	}
	s.index(files)
	for range maxRounds {
		clear(s.wanted)
		if r := s.read(); len(s.wanted) == 0 {
			return *r, nil
		}
		if _, err := manifest.Walk(dir, keep); err != nil {
			return reading{}, err
		}
	}
	return reading{}, fmt.Errorf("its scripts lead through more than %d large files", maxRounds)
}

func (s *shipment) index(files manifest.Manifest) {
	s.files = files
	s.links = map[string]string{"/bin": "usr/bin", "/sbin": "usr/sbin", "/lib": "usr/lib", "/lib64": "usr/lib64", "/var/run": "/run"}
	for _, e := range files {
		if e.Type == tar.TypeSymlink && !e.IsControl() {
			s.links[usrmerge.Path(e.Path)] = e.Link
		}
	}
	for _, e := range files {
		if e.Type != tar.TypeDir && e.Type != tar.TypeSymlink && !e.IsControl() {
			// An entry that has its package's name goes before the one that the visitor was shown.
			name := s.landing(e.Path)
			s.byPath[name] = append(slices.DeleteFunc(s.byPath[name], func(shown manifest.Entry) bool { return shown.Package == "" }), e)
		}
	}
}

// resolve follows the packages' symbolic links.
func (s *shipment) resolve(name string) string {
	steps := manifest.Resolve(name, func(at string) (string, bool) {
		target, isLink := s.links[at]
		return target, isLink
	})
	return steps[len(steps)-1]
}

// landing returns where dpkg puts a file, which it does through links.
func (s *shipment) landing(name string) string {
	return path.Join(s.resolve(path.Dir(name)), path.Base(name))
}

func (s *shipment) content(e manifest.Entry) []byte {
	data, kept := s.contents[e.Digest]
	if !kept && e.Digest != "" {
		s.wanted[e.Digest] = true
	}
	return data
}

// searched matches the folders below which the system looks for hooks.
var searched = regexp.MustCompile(`^/(etc|run|usr/lib/(systemd|udev|[\w-]+\.d)|usr/share/(polkit-1|dbus-1|pam-configs))(/|$)`)

func (s *shipment) read() *reading {
	r := newReading()
	children := map[string][]manifest.Entry{}
	for _, e := range s.files {
		children[path.Dir(usrmerge.Path(e.Path))] = append(children[path.Dir(usrmerge.Path(e.Path))], e)
	}
	for _, e := range s.files {
		r.Owns[unversioned(e.Package)] = true
		x := examiner{shipment: s, reading: r, name: e.Name, followed: map[digest.Digest]bool{}}
		if e.IsControl() {
			x.control(e)
			continue
		}
		at := s.landing(e.Path)
		if e.Type != tar.TypeDir {
			r.Owns[unversioned(at)] = true
		}
		x.mode(e, at)
		x.hook(e, at)
		if e.Type == tar.TypeSymlink && searched.MatchString(at) {
			for _, child := range children[s.resolve(at)] {
				x.name = child.Name
				x.hook(child, path.Join(at, path.Base(child.Path)))
			}
		}
	}
	return r
}
