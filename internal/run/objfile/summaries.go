package objfile

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"lilygate/internal/model/capability"
	"lilygate/internal/model/trace"
)

// summary is what a function that is not stepped through does with its values.
type summary struct {
	// gives is the sign of its answer. With none, the answer is made of its arguments.
	gives trace.Signs
	// size is how much of the answer it writes to where the register out points. If it is negative,
	// that is all of the answer, and the result only says whether it failed.
	out, size int
	// at is where in that the answer starts.
	at uint64
}

var summaries = func() map[string]summary {
	all := map[string]summary{}
	for names, s := range map[string]summary{
		"time":                              {gives: trace.Date, out: rdi, size: 8},
		"gettimeofday timespec_get sysinfo": {gives: trace.Date, out: rdi, size: -8},
		"clock_gettime":                     {gives: trace.Date, out: rsi, size: -8},
		"localtime_r gmtime_r":              {out: rsi, size: 36},
		"gethostname getdomainname":         {gives: trace.Host, out: rdi, size: -64},
		"getlogin_r":                        {gives: trace.Host, out: rdi, size: -32},
		"uname":                             {gives: trace.Host, out: rdi, size: -65, at: 65},
		"getrandom getentropy":              {gives: trace.Chance, out: rdi, size: -8},
		"getenv secure_getenv":              {gives: trace.Variable},
		"gethostid getlogin getuid geteuid getgid getpwuid ttyname":               {gives: trace.Host},
		"rand random rand_r lrand48 drand48 arc4random arc4random_uniform getpid": {gives: trace.Chance},
		"EVP_DigestVerify EVP_DigestVerifyFinal EVP_PKEY_verify RSA_verify ECDSA_verify gcry_pk_verify " +
			"crypto_sign_verify_detached crypto_sign_open": {gives: trace.Hash},
		"localtime gmtime ctime mktime timegm strdup atoi atol strtol strtoul strtoll strtoull": {},
		"memcpy memmove strcpy strncpy stpcpy strcat strncat sprintf snprintf strftime":         {out: rdi, size: 32},
		"fscanf sscanf": {out: rdx, size: -32},
		"fgets fread":   {out: rdi, size: -32},
		"read":          {out: rsi, size: -32},
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = s
		}
	}
	return all
}()

var (
	hashing = regexp.MustCompile(`(?i)hash|crc|adler|digest|sha\d|md5|fnv|murmur|^crypt(_r)?$`)
	// wideDivision matches the compiler's own functions for numbers of 128 bits.
	wideDivision = regexp.MustCompile(`^__u?(mod|div)ti3$`)
	// identifying matches the files that tell one machine from another.
	identifying = regexp.MustCompile(`/(hostname|machine-id|product_uuid|mailname)$`)
)

// isTelling reports whether a function's result is of the kind that a secret is tested by.
func isTelling(name string) bool {
	return summaries[plainName(name)].gives != 0 || comparing.MatchString(name)
}

func plainName(name string) string {
	plain := strings.TrimPrefix(strings.TrimPrefix(capability.Plain(name), "isoc23_"), "isoc99_")
	return strings.TrimSuffix(plain, "_chk")
}

// Call takes in the instruction that is about to run, if that is a call or a jump to a function. It returns where
// that goes, as an address of the file's, or zero.
func (f *Follower) Call(cpu CPU) (name string, callee uint64, isCall, isTail bool) {
	i := f.file.instructionAt(cpu.PC-f.bias, cpu.PC)
	if i.Op != x86asm.CALL && i.Op != x86asm.JMP {
		return "", 0, false, false
	}
	if target := i.refersTo(); target != 0 {
		name, callee = f.file.Callee(target - f.bias)
	}
	isTail = i.Op == x86asm.JMP && name != "" && !strings.Contains(name, ".cold")
	return name, callee, i.Op == x86asm.CALL || isTail, isTail
}

// Skip takes in a call of a function that will not be stepped through. A tail call ends the function that makes it.
func (f *Follower) Skip(cpu CPU, name string, isTail bool) {
	result := f.resultOf(cpu, name)
	for _, n := range []int{rcx, rdx, rsi, rdi, 8, 9, 10, 11} {
		f.registers[n] = unknown
	}
	result.fresh = true
	f.registers[rax], f.registers[len(cpu.Registers)] = result, result
	if isTail {
		f.decided = f.decided[:max(len(f.decided)-1, 1)]
	}
}

// IsOutermost reports whether the first function is the one that is running.
func (f *Follower) IsOutermost() bool {
	return len(f.decided) == 1
}

func (f *Follower) resultOf(cpu CPU, name string) origin {
	plain := plainName(name)
	s, known := summaries[plain]
	switch {
	case comparing.MatchString(name):
		return f.compareTexts(cpu, name)
	case strings.Contains(plain, "open") && identifying.MatchString(cpu.text(cpu.Registers[rdi])):
		return origin{Guard: trace.Guard{Signs: trace.Host}}
	case wideDivision.MatchString(name):
		return f.registers[rdi].with(f.registers[rsi]).with(origin{mixes: hashMixes / 2})
	case !known && hashing.MatchString(name):
		return origin{foreign: true, mixes: hashMixes}
	case !known:
		return unknown
	}
	answer := origin{Guard: trace.Guard{Signs: s.gives}}
	switch s.gives {
	case trace.Variable:
		answer.Variable = cpu.text(cpu.Registers[rdi])
		answer.Signs |= f.pointee(cpu, rdi).Signs & trace.Assembled
	case 0:
		answer = f.madeOf(cpu, plain, s)
	}
	if s.size != 0 && cpu.Registers[s.out] != 0 {
		f.mark(cpu.Registers[s.out]+s.at, max(s.size, -s.size), answer)
	}
	if s.size < 0 {
		return unknown
	}
	return answer
}

// madeOf goes by the first argument that has a source. Registers that hold no argument make any more a guess.
func (f *Follower) madeOf(cpu CPU, name string, s summary) origin {
	arguments := []int{rdi, rsi, rdx, rcx, 8, 9}
	if s.size == 0 {
		arguments = arguments[:1]
	}
	arguments = slices.DeleteFunc(arguments, func(n int) bool { return s.size != 0 && n == s.out })
	for _, n := range arguments {
		if o := f.pointee(cpu, n); o.Signs.Has(sources) {
			return origin{Guard: trace.Guard{Signs: o.Signs & sources, Variable: o.Variable}}
		}
	}
	o := f.pointee(cpu, arguments[0])
	switch {
	case s.size < 0, strings.Contains(name, "printf"):
		return unknown
	case o.isConstant() && strings.HasSuffix(name, "cat"):
		o.Signs |= trace.Assembled
	}
	return o
}

// pointee returns the origin of what a register points to.
func (f *Follower) pointee(cpu CPU, n int) origin {
	if f.registers[n].Signs.Has(sources) {
		return f.registers[n]
	}
	return f.load(cpu, cpu.Registers[n], 1)
}

func (f *Follower) compareTexts(cpu CPU, name string) origin {
	other := rsi
	if name == "memmem" {
		other = rdx
	}
	value, constant, compared := f.pointee(cpu, rdi), f.pointee(cpu, other), cpu.arguments(name)
	got, wanted := cpu.text(cpu.Registers[rdi]), cpu.text(cpu.Registers[other])
	if len(compared) > 0 && name != "" {
		got, wanted = compared[len(compared)-1].A, compared[len(compared)-1].B
	}
	if value.isConstant() && !constant.isConstant() {
		value, constant, got, wanted = constant, value, wanted, got
	}
	if !constant.isConstant() || got == wanted {
		return unknown
	}
	value.Wanted, value.IsText, value.Signs = wanted, true, value.Signs|constant.Signs
	if value.mixes >= hashMixes {
		value.Signs |= trace.Hash
	}
	return value
}
