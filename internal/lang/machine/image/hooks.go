package image

import (
	"debug/elf"
	"fmt"
	"strings"
)

// The kinds of hook.
const (
	Constructor = "constructor"
	Destructor  = "destructor"
	Resolver    = "ifunc resolver"
)

func (d *dynamic) readHooks() error {
	for _, single := range []struct {
		tag  elf.DynTag
		kind string
	}{{elf.DT_INIT, Constructor}, {elf.DT_FINI, Destructor}} {
		if address, given := d.tags[single.tag]; given {
			d.OnLoad = append(d.OnLoad, Hook{Pointer{Offset: address}, single.kind})
		}
	}
	for _, array := range []struct {
		tag, size elf.DynTag
		kind      string
	}{
		{elf.DT_PREINIT_ARRAY, elf.DT_PREINIT_ARRAYSZ, Constructor},
		{elf.DT_INIT_ARRAY, elf.DT_INIT_ARRAYSZ, Constructor},
		{elf.DT_FINI_ARRAY, elf.DT_FINI_ARRAYSZ, Destructor},
	} {
		if err := d.addHooks(array.kind, d.tags[array.tag], d.tags[array.size]); err != nil {
			return err
		}
	}
	return nil
}

func (m *Image) addHooks(kind string, address, size uint64) error {
	word := uint64(m.ISA.Word)
	for i := range size / word {
		p, found := m.PointerAt(address + i*word)
		if !found {
			return fmt.Errorf("its table of %ss lies outside the file", kind)
		}
		if err := m.checkRelocations(); err != nil {
			return err
		}
		m.OnLoad = append(m.OnLoad, Hook{p, kind})
	}
	return nil
}

// hookKind says what a section's pointers are. The linker goes by its name as well as by its type.
func hookKind(s *elf.Section) string {
	named := func(prefix string) bool { return strings.HasPrefix(s.Name, prefix) }
	switch {
	case s.Type == elf.SHT_NOBITS:
		return ""
	case s.Type == elf.SHT_INIT_ARRAY, s.Type == elf.SHT_PREINIT_ARRAY,
		named(".init_array"), named(".preinit_array"), named(".ctors"):
		return Constructor
	case s.Type == elf.SHT_FINI_ARRAY, named(".fini_array"), named(".dtors"):
		return Destructor
	default:
		return ""
	}
}
