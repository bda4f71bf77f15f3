package machine

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/lang/machine/image"
	"lilygate/internal/model/capability"
)

var targets = map[string]string{
	"amd64":    "x86_64-linux-gnu",
	"i386":     "i686-linux-gnu",
	"arm64":    "aarch64-linux-gnu",
	"armel":    "armv5te-linux-gnueabi",
	"armhf":    "armv7a-linux-gnueabihf -mthumb -fomit-frame-pointer",
	"ppc64el":  "powerpc64le-linux-gnu",
	"s390x":    "s390x-linux-gnu",
	"riscv64":  "riscv64-linux-gnu",
	"mips64el": "mips64el-linux-gnuabi64",
	"loong64":  "loongarch64-linux-gnu",
}

func clangFor(architecture string) string {
	return "clang-19 -ffreestanding -nostdlib -fPIC -fuse-ld=lld-19 --target=" + targets[architecture]
}

func checkCalls(t *testing.T, command string) {
	t.Helper()
	source := string(contents(t, "testdata/calls.c"))
	file := mustRead(t, compile(t, source, command))
	all := []string{"exec system at-load"}
	for line := range strings.Lines(source) {
		if rest, isWanted := strings.CutPrefix(line, "// want "); isWanted {
			export, use, _ := strings.Cut(rest, ":")
			want := slices.DeleteFunc([]string{strings.TrimSpace(use)}, func(s string) bool { return s == "" })
			all = append(all, want...)
			assert.Equal(t, want, grave(file.Uses, func(u capability.Use) bool { return slices.Contains(u.Path, export) }), export)
			assert.Len(t, file.Exports[export], len(want), export)
		}
	}
	slices.Sort(all)
	assert.Equal(t, slices.Compact(all), grave(file.Uses, nil))
	assert.Equal(t, []string{"exec system at-load"}, grave(file.Uses, onLoad))
	assert.Equal(t, Library, file.Role)
}

func TestEveryProcessor(t *testing.T) {
	for architecture := range targets {
		for name, options := range map[string]string{"library": "-O2 -shared -s", "object": "-O2 -c"} {
			t.Run(architecture+"/"+name, func(t *testing.T) {
				t.Parallel()
				checkCalls(t, clangFor(architecture)+" "+options)
			})
		}
	}
}

func TestEveryLayoutOfGCC(t *testing.T) {
	for _, options := range []string{
		"-O0 -shared", "-O2 -shared -s", "-Os -shared -s -fno-plt", "-O2 -c", "-O2 -c -ffunction-sections",
		"-O2 -shared -s -fcf-protection -Wl,-z,ibtplt,-z,now -fstack-protector-all",
		"-O2 -shared -s -fno-asynchronous-unwind-tables -Wl,-z,noseparate-code,-z,pack-relative-relocs",
	} {
		t.Run(options, func(t *testing.T) {
			t.Parallel()
			checkCalls(t, "gcc -fPIC -fno-builtin "+options)
		})
	}
}

// The large model has the records that mips64el always has.
func TestFramesLieWithinTheCode(t *testing.T) {
	for _, model := range []string{"small", "large"} {
		m, err := image.Load(compile(t, "int f(int n) { return n + 1; }", "gcc -O2 -shared -fPIC -nostdlib -fno-dwarf2-cfi-asm -mcmodel="+model))
		require.NoError(t, err)
		assert.Equal(t, m.Code, m.Frames, model)
	}
}

// The last constant reads as "movs r7, #11; svc 0", and only the function before loads it.
func TestConstantsOfAnotherFunctionAreNoSystemCall(t *testing.T) {
	for ending, want := range map[string][]string{"bl abort": {}, "b 1f": {"exec syscall execve"}} {
		source := `__asm__(".globl f, g; .thumb_func; f: ldr r0, 1f; bx lr; .thumb_func; g: ` + ending + `; .balign 4; .word 7, 7; 1: .word 0xdf00270b");`
		assert.Equal(t, want, grave(mustRead(t, compile(t, source, clangFor("armhf")+" -shared -s")).Uses, nil), ending)
	}
}

// gcc leaves the second half of an address to the delay slot.
func TestARelocationInADelaySlotLeavesItsCallAlone(t *testing.T) {
	const source = `__asm__(".section .rodata; word: .asciz \"id\"; .text; .set noreorder; .globl f; .type f, @function; f:"
		"ld $4, %got_page(word)($28); ld $25, %call16(system)($28); jalr $25; daddiu $4, $4, %got_ofst(word); jr $31; nop");`
	assert.Equal(t, []string{"exec system id"}, grave(mustRead(t, compile(t, source, clangFor("mips64el")+" -c")).Uses, nil))
}

func TestDataInARegisterThatAlsoHoldsAFunctionIsNotCalled(t *testing.T) {
	for other, want := range map[string]int{"g": 0, "table + 8": 1} {
		source := `__asm__(".data; table: .quad 0, 0; .text; g: .cfi_startproc; ret; .cfi_endproc; .globl f; .type f, @function; f: .cfi_startproc;"
			"adr x9, table; cbz x0, 1f; adr x9, ` + other + `; 1: blr x9; ret; .cfi_endproc");`
		assert.Len(t, grave(mustRead(t, compile(t, source, clangFor("arm64")+" -shared -s")).Uses, nil), want, other)
	}
}
