package manifest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"hash"
	"os"
	"slices"
	"strings"

	"lilygate/internal/digest"
)

// Places in the header of a 64-bit ELF file.
const (
	programTableAt = 32
	sectionTableAt = 40
	programSizeAt  = 54
	sectionSizeAt  = 58
	sectionCountAt = 60
	elfHeaderSize  = 64
)

const (
	// maxBuildID is the size of SHA-1, the longest id that the linker computes.
	maxBuildID  = 20
	noteHeader  = 12
	noteBuildID = 3
	// maxPadding is the longest run of zeros that counts as alignment.
	maxPadding = 64
	// maxOverlap bounds the bytes digested, as a multiple of the file's size,
	// since headers can claim the same bytes any number of times.
	maxOverlap = 8
)

// span is the bytes of a file from start up to end.
type span struct{ start, end uint64 }

// elfDigest digests an ELF file in three passes: what the loader maps, the
// sections, and all that is left. Section headers are the package's word, so
// they can only ever excuse bytes that the first pass did not take.
type elfDigest struct {
	*elf.File
	// data is a copy, in which what must not count is zeroed.
	data    []byte
	hash    hash.Hash
	claimed []span
	budget  uint64
}

func elfContent(data []byte) (content Content, ok bool) {
	if !bytes.HasPrefix(data, []byte(elf.ELFMAG)) {
		return Content{}, false
	}
	// debug/elf may panic on a hostile file, and so does a span that lies outside it.
	defer func() { ok = recover() == nil && ok }()
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil || file.Class != elf.ELFCLASS64 {
		return Content{}, false
	}
	d := elfDigest{File: file, data: slices.Clip(bytes.Clone(data)), hash: sha256.New(), budget: maxOverlap * uint64(len(data))}
	table := d.table(sectionTableAt, sectionSizeAt, len(d.Sections))
	clear(d.data[sectionTableAt : sectionTableAt+8])
	clear(d.data[sectionCountAt:elfHeaderSize])
	d.clearBuildID()

	d.loaded()
	d.sections(table)
	d.remainder()
	return Content{
		Digest: digest.Key("elf", string(digest.Sum(d.hash))), Outline: outline(file),
		ELF: true, Detached: isDetached(file), Traits: traitsOf(file),
	}, d.budget > 0
}

// isDetached recognizes what objcopy --only-keep-debug makes of a program or a library.
func isDetached(file *elf.File) bool {
	text := file.Section(".text")
	loads := slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_DYNAMIC && p.Filesz > 0 })
	return file.Type != elf.ET_REL && text != nil && text.Type == elf.SHT_NOBITS && !loads
}

func (d *elfDigest) table(offsetAt, sizeAt, count int) span {
	start := d.ByteOrder.Uint64(d.data[offsetAt:])
	return span{start, start + uint64(count)*uint64(d.ByteOrder.Uint16(d.data[sizeAt:]))}
}

func (d *elfDigest) take(label string, s span) {
	part := d.data[s.start:s.end]
	if d.budget -= min(d.budget, uint64(len(part))); d.budget > 0 {
		fmt.Fprintf(d.hash, "%q %d\n", label, len(part))
		d.hash.Write(part)
	}
	d.claimed = append(d.claimed, s)
}

// clearBuildID zeroes the first build id among the notes that program headers name.
func (d *elfDigest) clearBuildID() {
	const owner = "GNU\x00"
	for _, segment := range d.Progs {
		if segment.Type != elf.PT_NOTE {
			continue
		}
		align := max(4, segment.Align)
		for notes := d.data[segment.Off : segment.Off+segment.Filesz]; len(notes) >= noteHeader; {
			nameSize, size := uint64(d.ByteOrder.Uint32(notes)), uint64(d.ByteOrder.Uint32(notes[4:]))
			start := roundUp(noteHeader+nameSize, align)
			if start < noteHeader || start+size > uint64(len(notes)) {
				break
			}
			if d.ByteOrder.Uint32(notes[8:]) == noteBuildID && string(notes[noteHeader:][:nameSize]) == owner && size <= maxBuildID {
				clear(notes[start : start+size])
				return
			}
			notes = notes[min(roundUp(start+size, align), uint64(len(notes))):]
		}
	}
}

func roundUp(n, unit uint64) uint64 {
	return (n + unit - 1) / unit * unit
}

func (d *elfDigest) loaded() {
	d.take("header", span{0, elfHeaderSize})
	d.take("program headers", d.table(programTableAt, programSizeAt, len(d.Progs)))
	page := uint64(os.Getpagesize())
	for _, segment := range d.Progs {
		s := span{segment.Off, segment.Off + segment.Filesz}
		if segment.Type == elf.PT_LOAD {
			// Whole pages are mapped. Only before a .bss is the last one's rest wiped.
			s.start -= s.start % page
			if segment.Memsz <= segment.Filesz || segment.Flags&elf.PF_W == 0 {
				s.end = max(s.end, min(roundUp(s.end, page), uint64(len(d.data))))
			}
		}
		d.take("segment", s)
	}
}

func (d *elfDigest) sections(table span) {
	d.claimed = append(d.claimed, table)
	for _, section := range d.Sections {
		s := span{section.Offset, section.Offset + section.FileSize}
		if section.Type == elf.SHT_NOBITS || section.Type == elf.SHT_NULL {
			s = span{}
		}
		// The table ends a file as tools write it. What follows was appended.
		if s.start <= s.end && s.end <= table.start && d.isDebug(section) {
			d.claimed = append(d.claimed, s)
			continue
		}
		d.take(fmt.Sprintf("%q %d %d %d %d %d %d %q %d", section.Name, section.Type, section.Flags, section.Addr,
			section.Size, section.Addralign, section.Entsize, d.Sections[section.Link].Name, section.Info), s)
	}
}

func (d *elfDigest) isDebug(section *elf.Section) bool {
	if section.Flags&(elf.SHF_ALLOC|elf.SHF_EXECINSTR|elf.SHF_WRITE) != 0 {
		return false
	}
	switch name := section.Name; section.Type {
	case elf.SHT_RELA, elf.SHT_REL:
		subject := d.Sections[section.Info]
		return subject.Type == elf.SHT_PROGBITS && d.isDebug(subject)
	case elf.SHT_STRTAB:
		// It names the debug sections too, and the other names are digested with their sections.
		return name == ".shstrtab" && !slices.ContainsFunc(d.Sections, func(s *elf.Section) bool { return d.Sections[s.Link] == section })
	case elf.SHT_PROGBITS:
		return strings.HasPrefix(name, ".debug_") || strings.HasPrefix(name, ".zdebug_") ||
			name == ".gnu_debuglink" || name == ".gnu_debugaltlink"
	default:
		return false
	}
}

func (d *elfDigest) remainder() {
	size := uint64(len(d.data))
	claimed := slices.SortedFunc(slices.Values(d.claimed), func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var at uint64
	for _, s := range claimed {
		if s.start > at {
			if gap := d.data[at:s.start]; len(gap) > maxPadding || len(bytes.Trim(gap, "\x00")) > 0 {
				d.take("gap", span{at, s.start})
			}
		}
		at = max(at, s.end)
	}
	d.take("appended", span{at, size})
}
