package image

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxMembers bounds the files in a static library.
const MaxMembers = 1 << 17

const (
	archiveMagic = "!<arch>\n"
	thinMagic    = "!<thin>\n"
	// The layout of a member's header in ar(5). Libraries that read it choke on the tables that GNU ar adds.
	headerSize, nameEnd, sizeStart, sizeEnd = 60, 16, 48, 58
)

// IsArchive reports whether a file starts as a static library does. A .deb has the same form, and is none.
func IsArchive(head []byte) bool {
	if bytes.HasPrefix(head, []byte(archiveMagic+"debian-binary")) {
		return false
	}
	return bytes.HasPrefix(head, []byte(archiveMagic)) || bytes.HasPrefix(head, []byte(thinMagic))
}

// objectsOf returns the members that a linker would take.
func objectsOf(data []byte) ([]*object, error) {
	if bytes.HasPrefix(data, []byte(thinMagic)) {
		return nil, errors.New("it is a thin archive, whose members lie elsewhere")
	}
	var objects []*object
	var foreign error
	for at, count := len(archiveMagic), 0; at < len(data); count++ {
		name, content, err := member(data[at:])
		if err != nil || count == MaxMembers {
			return nil, fmt.Errorf("the member at offset %d is malformed, or past the limit of %d", at, MaxMembers)
		}
		at += headerSize + len(content) + len(content)%2
		o, err := openMember(name, content)
		switch {
		case errors.Is(err, ErrForeign):
			foreign = fmt.Errorf("member %s: %w", name, err)
		case err != nil:
			return nil, fmt.Errorf("member %s: %w", name, err)
		case o != nil:
			objects = append(objects, o)
		}
	}
	if len(objects) == 0 && foreign != nil {
		return nil, foreign
	}
	return objects, nil
}

func member(data []byte) (name string, content []byte, err error) {
	if len(data) < headerSize || string(data[sizeEnd:headerSize]) != "`\n" {
		return "", nil, errors.New("no header")
	}
	size, err := strconv.ParseUint(strings.TrimSpace(string(data[sizeStart:sizeEnd])), 10, 63)
	content, found := within(data, headerSize, size)
	if err != nil || !found {
		return "", nil, errors.New("a false size")
	}
	name = strings.TrimSpace(string(data[:nameEnd]))
	if digits, isBSD := strings.CutPrefix(name, "#1/"); isBSD {
		return "", nil, fmt.Errorf("a name of %s bytes in BSD's form", digits)
	}
	return name, content, nil
}

// openMember returns nil for the archive's own tables.
func openMember(name string, content []byte) (*object, error) {
	switch {
	case slices.Contains([]string{"/", "//", "/SYM64/"}, name):
		return nil, nil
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
