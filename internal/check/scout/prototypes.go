package scout

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// base is what a type comes to, under its pointers and names.
type base uint8

const (
	unusable base = iota
	void
	character
	integer
	floating
	structure
	callback
)

// shape is as much of a type as a caller must know.
type shape struct {
	base     base
	pointers int
	// constant says that what is pointed to is only read.
	constant bool
	// name is the structure's, or else the innermost typedef's.
	name string
	size int64
}

type parameter struct {
	shape
	label string
}

// prototype is an exported function. A method's first parameter is its object.
type prototype struct {
	symbol, name string
	result       shape
	parameters   []parameter
}

// maxHops bounds a chain of references in debug information, which may be a circle.
const maxHops = 24

var safeSymbol = regexp.MustCompile(`^[A-Za-z_]\w{0,400}$`)

// readPrototypes returns a library's exported functions, by symbol.
func readPrototypes(path string) (prototypes []prototype) {
	defer func() { _ = recover() }() // The parsers may panic on a malformed file.
	file, err := elf.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	symbols, _ := file.DynamicSymbols()
	exported := map[string]bool{}
	for _, s := range symbols {
		if s.Section != elf.SHN_UNDEF && elf.ST_TYPE(s.Info) == elf.STT_FUNC && elf.ST_BIND(s.Info) == elf.STB_GLOBAL && safeSymbol.MatchString(s.Name) {
			exported[s.Name] = true
		}
	}
	data, err := file.DWARF()
	if err != nil {
		return nil
	}
	d, found := debugInfo{data.Reader()}, map[string]prototype{}
	// A constructor or destructor is described once, and exported in several forms.
	complete := strings.NewReplacer("C4E", "C1E", "D4E", "D1E")
	for entries := data.Reader(); ; {
		entry, err := entries.Next()
		if err != nil || entry == nil {
			break
		}
		if entry.Tag != dwarf.TagSubprogram || entry.Val(dwarf.AttrAbstractOrigin) != nil || entry.Val(dwarf.AttrDeclaration) != nil {
			continue
		}
		declared := cmp.Or(d.follow(entry, dwarf.AttrSpecification), entry)
		name, _ := declared.Val(dwarf.AttrName).(string)
		mangled, _ := declared.Val(dwarf.AttrLinkageName).(string)
		if symbol := complete.Replace(cmp.Or(mangled, name)); exported[symbol] && declared.Val(dwarf.AttrExternal) != nil {
			found[symbol] = prototype{symbol: symbol, name: name, result: d.shapeOf(declared), parameters: d.parameters(entry, entries)}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b prototype) int { return cmp.Compare(a.symbol, b.symbol) })
}

// debugInfo follows references, with a reader of its own.
type debugInfo struct{ reader *dwarf.Reader }

func (d debugInfo) follow(entry *dwarf.Entry, attribute dwarf.Attr) *dwarf.Entry {
	offset, refers := entry.Val(attribute).(dwarf.Offset)
	if !refers {
		return nil
	}
	d.reader.Seek(offset)
	target, _ := d.reader.Next()
	return target
}

// parameters reads the children of a function. Variable arguments count as one unusable one.
func (d debugInfo) parameters(function *dwarf.Entry, entries *dwarf.Reader) (parameters []parameter) {
	for more := function.Children; more; entries.SkipChildren() {
		child, err := entries.Next()
		if err != nil || child == nil || child.Tag == 0 {
			break
		}
		switch label, _ := child.Val(dwarf.AttrName).(string); child.Tag {
		case dwarf.TagFormalParameter:
			// Of a method's hidden parameters, only the object is passed to the exported form.
			if child.Val(dwarf.AttrArtificial) == nil || len(parameters) == 0 {
				parameters = append(parameters, parameter{shape: d.shapeOf(child), label: label})
			}
		case dwarf.TagUnspecifiedParameters:
			parameters = append(parameters, parameter{})
		}
	}
	return parameters
}

func (d debugInfo) shapeOf(entry *dwarf.Entry) (s shape) {
	const encodingFloat = 4
	for range maxHops {
		if entry = d.follow(entry, dwarf.AttrType); entry == nil {
			s.base = void
			return s
		}
		name, _ := entry.Val(dwarf.AttrName).(string)
		s.size, _ = entry.Val(dwarf.AttrByteSize).(int64)
		switch entry.Tag {
		case dwarf.TagPointerType, dwarf.TagReferenceType, dwarf.TagRvalueReferenceType:
			s.pointers, s.constant = s.pointers+1, false
		case dwarf.TagConstType:
			s.constant = true
		case dwarf.TagTypedef:
			s.name = name
		case dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagArrayType:
		case dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType:
			s.base, s.name = structure, cmp.Or(name, s.name)
			return s
		case dwarf.TagSubroutineType:
			s.base = callback
			return s
		case dwarf.TagBaseType, dwarf.TagEnumerationType:
			switch s.base = integer; {
			case entry.Val(dwarf.AttrEncoding) == int64(encodingFloat):
				s.base = floating
			case s.size == 1 && strings.Contains(name, "char"):
				s.base = character
			}
			return s
		default:
			return shape{}
		}
	}
	return shape{}
}
