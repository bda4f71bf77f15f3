package buildflow

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// kind is a set of programs.
type kind struct {
	names *regexp.Regexp
	// known saves matching a name again at each file that a step opens.
	known sync.Map
}

// programs matches names, with any target triplet before them and any version after.
func programs(names string) *kind {
	return &kind{names: regexp.MustCompile(`^(?:(?:[\w.]+-){2,4})?(?:` + strings.Join(strings.Fields(names), "|") + `)(?:-?\d[\d.]*)?(?:\.genuine)?$`)}
}

var (
	assemblers = programs(`as nasm yasm`)
	// toolchain holds what turns source into machine code, and not the drivers that start it. ccache stands in for all that.
	toolchain = programs(`cc1\w* f951 gnat1 d21 go1 crab1 lto1 clang llc tcc zig rustc ldc2 ppc(?:x64|a64) compile asm cgo link
		ccache as nasm yasm ld(?:\.\w+)? gold lld mold`)
	drivers = programs(`gcc g\+\+ gfortran clang collect2 lto-wrapper`)
	// shells run what they read, and what their commands print.
	shells       = programs(`[bd]?a?sh m?ksh zsh g?make`)
	interpreters = programs(`perl python ruby tclsh lua node php [gm]?awk`)
	// measures tell something of a file, and pass none of it on.
	measures    = programs(`wc sha\d+sum md5sum b2sum cksum sum cmp file stat ls du nm size readelf objdump identify`)
	compressors = programs(`xz gzip pigz bzip2 zstd lz4 lzip lzop brotli`)
	unpackers   = programs(`tar bsdtar unzip cpio 7z\w?`)
	// filters write nothing that they were not given.
	filters = programs(`[bd]?a?sh cat tac head tail dd cut tr rev sed [gm]?awk printf echo iconv`)
	greps   = programs(`grep`)
	perls   = programs(`perl`)
)

// is never holds for a program that the package brought, whatever that calls itself.
func (s *Step) is(k *kind) bool {
	holds, known := k.known.Load(s.Program)
	if !known {
		holds = k.names.MatchString(s.Program)
		k.known.Store(s.Program, holds)
	}
	return holds == true
}

// hasOption looks for any of some letters among the short options, and for long options.
func (s *Step) hasOption(letters string, long ...string) bool {
	return slices.ContainsFunc(s.arguments(), func(arg string) bool {
		return slices.Contains(long, arg) || len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && strings.ContainsAny(arg[1:], letters)
	})
}

func (s *Step) arguments() []string {
	return s.Args[min(1, len(s.Args)):]
}

func (s *Step) name() string {
	if len(s.Args) == 0 {
		return s.Program
	}
	return path.Base(s.Args[0])
}

func (s *Step) onlyMeasures() bool {
	return s.is(measures) || s.is(greps) && s.hasOption("lLcq")
}

// decodes reports whether a step turns what a reviewer cannot read into something else.
func (s *Step) decodes() bool {
	switch s.Program {
	case "base64", "base32", "basenc", "openssl", "gpg":
		return s.hasOption("", "-d", "-di", "-id", "--decode", "--decrypt")
	case "xxd":
		return s.hasOption("r")
	case "uudecode":
		return true
	default:
		return s.is(compressors) && (s.hasOption("d", "--decompress", "--uncompress") || strings.Contains(s.name(), "un") || strings.HasSuffix(s.name(), "cat"))
	}
}

// scrambles reports whether a step changes text beyond recognition, as tr does in rot13.
func (s *Step) scrambles() bool {
	return s.Program == "rev" || s.Program == "tr" && !s.hasOption("dsc") && len(s.Args) == 3 && len(s.Args[2]) > len(`\012`)
}

// cutsBytes reports whether a step takes a part out of a file, as it is or scrambled.
func (s *Step) cutsBytes() bool {
	return s.Program == "dd" || s.Program == "tail" && s.hasOption("c") || s.scrambles()
}

// namesStdin looks for "-" as anything but the output.
func (s *Step) namesStdin() bool {
	for i, arg := range s.arguments() {
		if (arg == "-" || arg == "-f-") && s.Args[i] != "-o" && s.Args[i] != "-MF" {
			return true
		}
	}
	return false
}

func (s *Step) compilesStdin() bool {
	return s.namesStdin() || s.is(assemblers) && !slices.ContainsFunc(s.Args, func(arg string) bool { return strings.EqualFold(path.Ext(arg), ".s") })
}

// operand returns the first argument that is no option.
func (s *Step) operand() string {
	if i := slices.IndexFunc(s.arguments(), func(arg string) bool { return !strings.HasPrefix(arg, "-") }); i >= 0 {
		return s.Args[1+i]
	}
	return ""
}

// runsStdin is for a shell or an interpreter.
func (s *Step) runsStdin() bool {
	if strings.HasSuffix(s.Program, "make") {
		return s.namesStdin()
	}
	return s.operand() == "" || s.Args[1] == "-" || s.is(shells) && s.Args[1] == "-s"
}

// shellLine returns what a shell was given with -c.
func (s *Step) shellLine() string {
	if s.is(shells) && !strings.HasSuffix(s.Program, "make") && s.hasOption("c") {
		return s.operand()
	}
	return ""
}

func (s *Step) packs() bool {
	return s.Program == "dpkg-deb" && s.hasOption("", "-b", "--build")
}

// surveys reports whether a step is a tool of debhelper's or dpkg's. Those open each
// file of a package to learn its type, and pass on only scripts and control files.
func (s *Step) surveys() bool {
	return s.is(perls) && (strings.HasPrefix(s.operand(), "/usr/bin/dh_") || strings.HasPrefix(s.operand(), "/usr/bin/dpkg-"))
}

var (
	controlName   = regexp.MustCompile(`^debian/([^/]+|\.debhelper/.+|[^/]+/DEBIAN/[^/]+)$`)
	testDirectory = regexp.MustCompile(`(?i)(^|/)(t|\w*[-_]?tests?|test\w*|regress\w*|fixtures?|corpus|corpora|fuzz\w*|samples?)/`)
	sourceName    = regexp.MustCompile(`(?i)(\.(c|cc|cpp|cxx|c\+\+|h|hh|hpp|hxx|inc|inl|def|s|asm|y|yy|l|ll|re|gperf|in|am|ac|at|m4|mk|cmake|build|` +
		`sh|bash|pl|pm|py|rb|tcl|lua|awk|sed|rs|go|f|f90|vala|proto|map|sym|ld|lds|po|pot|ui|qrc)|makefile|cmakelists\.txt)$`)
)

// isSource reports whether a file is one that reviewers read as code.
func (f *File) isSource() bool {
	return f.Form == Script || f.Form == Text && sourceName.MatchString(f.Name)
}

func (f *File) isTestData() bool {
	return f.Origin == Original && !f.isSource() && testDirectory.MatchString(f.Name)
}

// isOpaque reports whether a file of the source can hold what no diff shows.
func (f *File) isOpaque() bool {
	return f.Origin == Original && (f.Form == Binary || f.Form == Encoded)
}
