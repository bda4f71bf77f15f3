package isa

import (
	_ "embed"
	"strings"

	"lilygate/internal/tomlfile"

	"github.com/elastic/go-seccomp-bpf/arch"
)

//go:embed syscalls.toml
var syscallsText string

var syscallNames = loadSyscalls()

func loadSyscalls() map[string]map[int]string {
	numbers := tomlfile.Embedded[map[string]map[string]int](syscallsText)
	tables := map[string]map[int]string{
		"amd64": arch.X86_64.SyscallNumbers, "i386": arch.I386.SyscallNumbers,
		"arm64": arch.AARCH64.SyscallNumbers, "arm": arch.ARM.SyscallNumbers,
	}
	for table, calls := range numbers {
		tables[table] = map[int]string{}
		for name, number := range calls {
			tables[table][number] = name
		}
	}
	return tables
}

// Syscall names a system call, as its function in the C library is named. The name may be empty for one that gives
// no capability. A number is not native if it selects another ABI, as x32's do, and then says nothing.
func (k Kernel) Syscall(number uint64) (name string, native bool) {
	const tableSize, mipsFirst, armPrivate = 1024, 5000, 0xf0000
	n := int(uint32(number))
	first := 0
	switch {
	case k.table == "mips64el":
		first = mipsFirst
	case k.table == "arm" && n >= armPrivate:
		first = armPrivate
	}
	name = strings.TrimSuffix(syscallNames[k.table][n], "32")
	if name == "mmap2" {
		name = "mmap"
	}
	return name, n >= first && n < first+tableSize
}
