package image

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lilygate/internal/run/objfile"
)

// MaxMembers bounds the files in a static library.
const MaxMembers = 1 << 17

const thinMagic = "!<thin>\n"

// IsArchive reports whether a file starts as a static library does. A .deb has the same form, and is none.
func IsArchive(head []byte) bool {
	if bytes.HasPrefix(head, []byte(objfile.ArchiveMagic+"debian-binary")) {
		return false
	}
	return bytes.HasPrefix(head, []byte(objfile.ArchiveMagic)) || bytes.HasPrefix(head, []byte(thinMagic))
}

// objectsOf returns the members that a linker would take.
func objectsOf(data []byte) ([]*object, error) {
	if bytes.HasPrefix(data, []byte(thinMagic)) {
		return nil, errors.New("it is a thin archive, whose members lie elsewhere")
	}
	members, whole := objfile.Members(data)
	if !whole || len(members) > MaxMembers {
		return nil, fmt.Errorf("the member after %d others is malformed, or past the limit of %d", min(len(members), MaxMembers), MaxMembers)
	}
	var objects []*object
	var foreign error
	for _, m := range members {
		o, err := openMember(m.Name, m.Data)
		switch {
		case errors.Is(err, ErrForeign):
			foreign = fmt.Errorf("member %s: %w", m.Name, err)
		case err != nil:
			return nil, fmt.Errorf("member %s: %w", m.Name, err)
		case o != nil:
			objects = append(objects, o)
		}
	}
	if len(objects) == 0 && foreign != nil {
		return nil, foreign
	}
	return objects, nil
}

// openMember returns nil for the archive's own tables.
func openMember(name string, content []byte) (*object, error) {
	switch {
	case slices.Contains([]string{"/", "//", "/SYM64/"}, name):
		return nil, nil
	case strings.HasPrefix(name, "#1/"):
		return nil, errors.New("it is malformed for GNU ld, since its name has BSD's form")
	case bytes.HasPrefix(content, []byte("BC\xc0\xde")):
		return nil, errors.New("it is LLVM bitcode, which only a linker turns into machine code")
	case !bytes.HasPrefix(content, []byte(elf.ELFMAG)):
		return nil, ErrForeign
	}
	file, err := open(content)
	if err != nil {
		return nil, err
	}
	if file.Type != elf.ET_REL {
		return nil, fmt.Errorf("its type is %v, and not that of an object", file.Type)
	}
	return &object{File: file, data: content, name: name}, nil
}
