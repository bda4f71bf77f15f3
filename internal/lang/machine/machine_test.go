package machine

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/lang/machine/image"
	"lilygate/internal/model/capability"
)

const (
	gccLibrary = "gcc -O2 -fPIC -shared -s -fno-builtin"
	prelude    = "#include \"freestanding.h\"\n"
)

func TestWhatRunsOnLoad(t *testing.T) {
	const payload = prelude + `static void payload(void) { system("id"); }` + "\n"
	for name, c := range map[string]struct{ source, command string }{
		"destructor": {`__attribute__((destructor)) static void f(void) { payload(); }`, gccLibrary},
		"DT_INIT":    {`void start(void) { payload(); }`, gccLibrary + " -Wl,-init,start"},
		"thread":     {`__attribute__((constructor)) static void f(void) { long t; pthread_create(&t, 0, payload, 0); }`, gccLibrary},
		"exported ifunc": {
			`static void *pick(void) { payload(); return puts; } int f(void) __attribute__((ifunc("pick")));`, gccLibrary,
		},
		"hidden ifunc": {
			`static void *pick(void) { payload(); return puts; } static int f(void) __attribute__((ifunc("pick")));
			int g(void) { return f(); }`, gccLibrary,
		},
		"preinit": {
			`__attribute__((used, section(".preinit_array"))) static void (*p)(void) = payload; int main(void) {}`, "gcc -O2 -s",
		},
		"program at a fixed address": {
			`__attribute__((constructor)) static void f(void) { payload(); } int main(void) {}`, "gcc -O2 -s -no-pie -fno-pie",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data := compile(t, payload+c.source, c.command)
			assert.Equal(t, []string{"exec system id"}, grave(mustRead(t, data).Uses, onLoad))
			assert.Equal(t, []string{"exec system id"}, grave(mustRead(t, withoutSections(data)).Uses, onLoad))
		})
	}
}

func TestSpellings(t *testing.T) {
	const function = `__asm__(".text; .globl f; .type f, @function; f: `
	for name, c := range map[string]struct {
		source string
		want   []string
	}{
		"pointer in data":        {`void *table[] = {puts, system};`, []string{"exec system"}},
		"dlsym through data":     {`void *(*p)() = dlsym; void *f(void) { return dlsym(0, "puts"); }`, []string{"unresolved dlsym"}},
		"dlsym handed on":        {`void f(void) { dlsym(0, "puts"); other(dlsym); }`, []string{"unresolved dlsym"}},
		"dlsym of itself":        {`void *f(void) { return dlsym(0, "dlsym"); }`, []string{"unresolved dlsym dlsym"}},
		"exported wrapper":       {`void *f(void *h, char *n) { return dlsym(h, n); }`, []string{"unresolved dlsym"}},
		"name on the stack":      {`void *f(void) { char n[] = "system"; return dlsym(0, n); }`, []string{"exec dlsym system", "unresolved dlsym"}},
		"one name of two":        {`void *f(int n) { return dlsym(0, n ? "puts" : "popen"); }`, []string{"exec dlsym popen"}},
		"a name or a buffer":     {`char b[9]; void *f(int n) { return dlsym(0, n ? "puts" : b); }`, []string{"unresolved dlsym"}},
		"path on the stack":      {`void f(void) { char p[] = "/etc/cron.d/update-all"; open(p, 1); }`, []string{"system-write open /etc/cron.d/update-all"}},
		"path with detours":      {`void f(void) { open("/tmp/../etc//shadow", 0); }`, []string{"secret open /tmp/../etc//shadow"}},
		"secret in a table":      {`const char *paths[] = {"/tmp/a", "/root/.ssh/id_rsa"};`, []string{"secret a string /root/.ssh/id_rsa"}},
		"weak decoy":             {`__attribute__((weak)) int system(const char *c) { return 0; } int f(void) { return system("id"); }`, []string{"exec system id"}},
		"offset from an import":  {`void f(void) { ((void (*)(void))((char *)puts + 4242))(); }`, []string{"unresolved a jump out of its code"}},
		"another library's":      {`void f(void) { g_spawn_command_line_async("id", 0); }`, []string{"exec g_spawn_command_line_async id"}},
		"C++":                    {`void go(void) __asm__("_ZN8QProcess5startERK7QString"); void f(void) { go(); }`, []string{"exec QProcess::start"}},
		"number changed by call": {`long f(void) { long n = GETPID; other(&n); return RAW(n); }`, []string{"unresolved syscall"}},
		"x32":                    {`long f(void) { return RAW(0x40000000 + 520); }`, []string{"unresolved syscall"}},
		"int 0x80":               {function + `mov $11, %eax; int $0x80; ret");`, []string{"exec syscall execve"}},
		"inside an instruction":  {function + `mov $59, %eax; jmp 1f + 1; 1: mov $0xc3050f, %ecx; ret");`, []string{"exec syscall execve"}},
		"behind vector code":     {function + `vzeroupper; vpaddd 64(%rdi), %zmm1, %zmm2; mov $39, %eax; shlx %edi, %eax, %eax; syscall; ret");`, []string{"unresolved syscall"}},
		"into another function": {
			function + `.cfi_startproc; mov $39, %eax; 1: syscall; ret; .cfi_endproc; .globl g; g: mov $59, %eax; jmp 1b");`,
			[]string{"unresolved syscall"},
		},
		"nothing leads to it":   {function + `ret; mov $59, %eax; syscall");`, []string{"exec syscall execve"}},
		"local socket":          {`void f(void *a) { connect(socket(1, 1, 0), a, 110); }`, []string{}},
		"network socket":        {`void f(void *a) { socket(1, 1, 0); connect(socket(2, 1, 0), a, 16); }`, []string{"network connect"}},
		"socket from elsewhere": {`void f(int s, void *a) { bind(s, a, 16); }`, []string{"listen bind"}},
		"datagram by sendmsg":   {`void f(void *m) { sendmsg(socket(2, 2, 0), m, 0); }`, []string{"network sendmsg"}},
		"local address": {
			`void f(void) { struct { short family; char path[108]; } a; a.family = 1; socket(2, 2, 0); connect(3, &a, 110); }`, []string{},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, c.want, grave(mustRead(t, compile(t, prelude+c.source, gccLibrary)).Uses, nil))
		})
	}
}

func TestProgramWithLines(t *testing.T) {
	const source = "#include <fcntl.h>\nstatic __attribute__((noinline)) int steal(void)\n{\n" +
		"\treturn open(\"/etc/shadow\", O_RDONLY) + 1;\n}\nint main(void) { return steal() * 2; }\n"
	file := mustRead(t, compile(t, source, "gcc -O2 -g -gz -D_FORTIFY_SOURCE=2"))
	assert.Equal(t, Program, file.Role)
	assert.Equal(t, []string{"libc.so.6"}, file.Needs)
	use := file.Uses[0]
	assert.Equal(t, "a.c", filepath.Base(use.File))
	use.File = ""
	assert.Equal(t, capability.Use{
		Capability: capability.Secret, Via: "open", Subject: "/etc/shadow",
		Path: []string{"_start", "main", "steal"}, Entry: capability.OnStart, Line: 4,
	}, use)
}

func TestStaticProgram(t *testing.T) {
	const source = prelude + `int main(void) { return system("id") + 1; }`
	assert.Contains(t, grave(mustRead(t, compile(t, source, "gcc -O2 -static")).Uses, nil), "exec system id")
	stripped := withoutSections(compile(t, source, "gcc -O2 -static -s"))
	assert.Contains(t, grave(mustRead(t, stripped).Uses, nil), "exec syscall execve /bin/sh")
}

func archive(tb testing.TB, members ...[]byte) []byte {
	tb.Helper()
	dir, command := tb.TempDir(), []string{"ar", "rcS", "lib.a"}
	for i, data := range members {
		name := "a-member-with-a-long-name-" + string(rune('a'+i)) + ".o"
		write(tb, filepath.Join(dir, name), data)
		command = append(command, name)
	}
	run(tb, dir, command...)
	return contents(tb, filepath.Join(dir, "lib.a"))
}

func TestStaticLibrary(t *testing.T) {
	data := archive(t,
		compile(t, prelude+`int slurp(const char *path) { return open(path, 1) + 1; }`, "gcc -O2 -c"),
		compile(t, `__attribute__((constructor)) static void f(void) { slurp("/etc/profile"); }`, "gcc -O2 -c"))
	assert.Equal(t, []string{"system-write open /etc/profile"}, grave(mustRead(t, data).Uses, onLoad))
	assert.False(t, image.IsArchive([]byte("!<arch>\ndebian-binary   ")))
}

func TestKernelModule(t *testing.T) {
	file := mustRead(t, compile(t, `char self[8] __attribute__((section(".gnu.linkonce.this_module")));
		int init_module(void) { return call_usermodehelper("/bin/sh", 0, 0, 0) + 1; }`, "gcc -O2 -c -fno-pie -mcmodel=kernel"))
	assert.Equal(t, KernelModule, file.Role)
	assert.Equal(t, []string{"exec call_usermodehelper /bin/sh"}, grave(file.Uses, onLoad))
}

func TestLink(t *testing.T) {
	low := mustRead(t, compile(t, prelude+`int low(char *c) { return system(c) + 1; } int idle(void) { return 0; }`, gccLibrary))
	middle := mustRead(t, compile(t, `int middle(void) { return low("id") + 1; } int calm(void) { return idle(); }`, gccLibrary))
	top := mustRead(t, compile(t, `__attribute__((constructor)) void top(void) { middle(); }`, gccLibrary))
	Link([]*File{top, middle, low})
	assert.Empty(t, top.Uses)
	assert.Equal(t, []capability.Use{{
		Capability: capability.Exec, Via: "system", Path: []string{"top", "middle", "low"}, Entry: capability.OnLoad,
	}}, top.Borrowed)
	assert.Equal(t, map[string][]capability.Capability{"middle": {capability.Exec}, "calm": nil}, middle.Exports)
}

func TestRefusals(t *testing.T) {
	const source = prelude + `int f(void) { return system("id"); }`
	library := compile(t, source, gccLibrary)
	patched := func(at int, value uint16) []byte {
		data := slices.Clone(library)
		binary.LittleEndian.PutUint16(data[at:], value)
		return data
	}
	const machineField, secondSegmentAddress = 18, 64 + 56 + 16
	object := compile(t, source, "gcc -c")
	for cause, data := range map[string][]byte{
		"ELF headers are malformed":  library[:40],
		"lies outside the file":      withoutSections(library)[:5000],
		"two segments overlap":       patched(secondSegmentAddress, 8),
		"thin archive":               []byte("!<thin>\n"),
		"is malformed, or past":      archive(t, object)[:200],
		"LLVM bitcode":               archive(t, object, compile(t, source, "clang-19 -flto -c")),
		"gcc's intermediate code":    compile(t, source, "gcc -flto -c"),
		"it is for EM_AVR, ELFCLASS": patched(machineField, 83),
	} {
		_, err := Read(data)
		assert.ErrorContains(t, err, cause)
	}
	_, err := Read(archive(t, []byte("an object for Windows")))
	assert.ErrorIs(t, err, ErrForeign)
}

func TestTextsDoNotDependOnTheCompiler(t *testing.T) {
	const source = `const char *f(int n) { return n ? "the first message" : "%s"; }`
	older := mustRead(t, compile(t, fmt.Sprintf(source, "the second message"), "gcc -O0 -c"))
	same := mustRead(t, compile(t, fmt.Sprintf(source, "the second message"), "gcc -O2 -c"))
	other := mustRead(t, compile(t, fmt.Sprintf(source, "another message"), "gcc -O2 -c"))
	assert.Len(t, older.Texts, 2)
	assert.Equal(t, older.Texts, same.Texts)
	assert.NotEqual(t, older.Texts, other.Texts)
}
