package buildflow

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/run/buildlog"
)

var (
	assemblers = buildlog.Programs(`as nasm yasm`)
	drivers    = buildlog.Programs(`gcc g\+\+ gfortran clang collect2 lto-wrapper`)
	// embedders take a file that is not their source as data, by go:embed or include_bytes!.
	embedders = buildlog.Programs(`compile rustc`)
	// byteCompilers make byte code of text, and hold any other file as data.
	byteCompilers = buildlog.Programs(`java javac jar R emacs(?:-\w+)? mono(?:-sgen)? beam\.smp ocaml[\w.]* guile racket luac`)
	// shells run what they read, and what their commands print.
	shells       = buildlog.Programs(`[bd]?a?sh m?ksh zsh g?make`)
	interpreters = buildlog.Programs(`perl python ruby tclsh lua node php [gm]?awk`)
	// measures tell something of a file, and pass none of it on.
	measures    = buildlog.Programs(`wc sha\d+sum md5sum b2sum cksum sum cmp file stat ls du nm size readelf objdump identify`)
	compressors = buildlog.Programs(`xz gzip pigz bzip2 zstd lz4 lzip lzop brotli`)
	unpackers   = buildlog.Programs(`tar bsdtar unzip cpio 7z\w?`)
	// filters write nothing that they were not given.
	filters  = buildlog.Programs(`[bd]?a?sh cat tac head tail dd cut tr rev sed [gm]?awk printf echo iconv`)
	printers = buildlog.Programs(`[bd]?a?sh printf echo`)
	greps    = buildlog.Programs(`grep`)
	pythons  = buildlog.Programs(`python`)
	perls    = buildlog.Programs(`perl`)
)

func programName(s *buildlog.Step) string {
	if len(s.Args) == 0 {
		return s.Program
	}
	return path.Base(s.Args[0])
}

func onlyMeasures(s *buildlog.Step) bool {
	return s.Is(measures) || s.Is(greps) && s.HasOption("lLcq")
}

// inlineDecoder matches a decoder's name in a program that is given on the command line.
var inlineDecoder = regexp.MustCompile(`(?i)b(32|64|85)decode|decode_?(base)?64|base64(_decode| -d)|unhexlify|fromhex|hex2bin|` +
	`(decompress|gunzip|inflate|atob)(sync)?\(|Uncompress::|, ?['"](base64|hex)['"]\)`)

// decodes reports whether a step turns what a reviewer cannot read into something else.
func decodes(s *buildlog.Step) bool {
	switch s.Program {
	case "base64", "base32", "basenc", "openssl", "gpg":
		return s.HasOption("", "-d", "-di", "-id", "--decode", "--decrypt")
	case "xxd":
		return s.HasOption("r")
	case "uudecode":
		return true
	default:
		if s.Is(interpreters) {
			return s.HasOption("cemrE") && inlineDecoder.MatchString(strings.Join(s.Args, " "))
		}
		namedSo := strings.Contains(programName(s), "un") || strings.HasSuffix(programName(s), "cat")
		return s.Is(compressors) && (namedSo || s.HasOption("d", "--decompress", "--uncompress"))
	}
}

// scrambles reports whether a step changes text beyond recognition, as tr does in rot13.
func scrambles(s *buildlog.Step) bool {
	return s.Program == "rev" || s.Program == "tr" && !s.HasOption("dsc") && len(s.Args) == 3 && len(s.Args[2]) > len(`\012`)
}

// cutsBytes reports whether a step takes a part out of a file, as it is or scrambled.
func cutsBytes(s *buildlog.Step) bool {
	return s.Program == "dd" || s.Program == "tail" && s.HasOption("c") || scrambles(s)
}

// namesStdin looks for "-" as anything but the output.
func namesStdin(s *buildlog.Step) bool {
	for i, arg := range s.Arguments() {
		if (arg == "-" || arg == "-f-") && s.Args[i] != "-o" && s.Args[i] != "-MF" {
			return true
		}
	}
	return false
}

func compilesStdin(s *buildlog.Step) bool {
	isAssembly := func(arg string) bool { return strings.EqualFold(path.Ext(arg), ".s") }
	return namesStdin(s) || s.Is(assemblers) && !slices.ContainsFunc(s.Args, isAssembly)
}

// operand returns the first argument that is no option.
func operand(s *buildlog.Step) string {
	if i := slices.IndexFunc(s.Arguments(), func(arg string) bool { return !strings.HasPrefix(arg, "-") }); i >= 0 {
		return s.Args[1+i]
	}
	return ""
}

// runsStdin is for a shell or an interpreter.
func runsStdin(s *buildlog.Step) bool {
	if strings.HasSuffix(s.Program, "make") {
		return namesStdin(s)
	}
	return operand(s) == "" || s.Args[1] == "-" || s.Is(shells) && s.Args[1] == "-s"
}

// shellLine returns what a shell was given with -c.
func shellLine(s *buildlog.Step) string {
	if s.Is(shells) && !strings.HasSuffix(s.Program, "make") && s.HasOption("c") {
		return operand(s)
	}
	return ""
}

var surveyor = regexp.MustCompile(`^/usr/bin/(dh_[\w-]+|dpkg-[\w-]+)$`)

// surveys reports whether a step is a tool of debhelper's or dpkg's. Those open each
// file of a package to learn its type, and pass on only scripts and control files.
func surveys(s *buildlog.Step) bool {
	return (s.Is(perls) || s.Is(pythons)) && surveyor.MatchString(operand(s))
}
