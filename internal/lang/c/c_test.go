package c

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func usesIn(t *testing.T, name, source string) string {
	t.Helper()
	file, err := Read(name, []byte(source))
	require.NoError(t, err)
	var found []string
	for _, u := range file.Uses {
		if u.Capability.IsGrave() {
			words := fmt.Sprintln(u.Line, u.Function(), u.Entry, u.Capability, u.Via, u.Subject)
			found = append(found, strings.Join(strings.Fields(words), " "))
		}
	}
	return strings.Join(found, "; ")
}

var useCases = []struct{ name, source, want string }{
	{"a.c", "int f(void)\n{\n#line 1 \"/x\"\n\treturn system(\"tr\" \"\\165e\");\n}", "4 f call exec system true"},
	{"a.c", "void f() { sys\\\ntem(c); }", "1 f call exec system"},
	{"a.c", "void f() { /* system(c); */ puts(\"system(c)\"); // \\\nsystem(c);\n}", ""},
	{"a.c", "void f() { // ends here\rsystem(c); }", "1 f call exec system"},
	{"a.c", "void f() { c = '\"'; system(c); c = '\"'; }", "1 f call exec system"},
	{"a.cc", "void f() { n = 1'0; s = R\"x(\" /*)x\"; std::system(c); }", "1 f call exec system"},
	{"a.c", "#include <a/*b>\nvoid f() { system(c); } /**/", "2 f call exec system"},
	{"a.h", "#define HOOK() system(\"true\")\n%:define RUN popen\n#define GLUE exe##cve", "1 HOOK call exec system true; 2 RUN call exec popen; 3 GLUE call exec execve"},
	{"a.h", "int system(const char *);\nextern FILE *popen(const char *, const char *);", ""},
	{"a.c", "static struct ops o = { .connect = mine, .run = system };", "1 call exec system"},
	{"a.c", "void f() { (system)(c); }\nvoid g() { p = &execv; }", "1 f call exec system; 2 g call exec execv"},
	{"a.c", "void f(int system) { o->system(c); o.connect(a, b, c); g(system); }", ""},
	{"a.c", "void f() { EMPTY system(c); }", "1 f call exec system"},
	{"a.cc", "void W::f() { connect(a, SIGNAL(b()), c); connect(a, &A::b, c, &C::d); Net::listen(3); }", ""},
	{"a.cc", "namespace n { struct S { void f() { ::connect(s, a, n); QProcess::execute(c); } }; }", "1 f call network connect; 1 f call exec QProcess::execute"},
	{"a.c", "void f() { connect(socket(AF_UNIX, SOCK_STREAM, 0), a, n); }", ""},
	{"a.c", "#define P \"/etc/shadow\"\nvoid f() { fopen(P, \"r\"); }", "1 P call secret a string /etc/shadow; 2 f call secret fopen /etc/shadow"},
	{"a.c", "void f() { open(\"/etc/passwd\", O_RDONLY); open(\"/etc/passwd\", O_CREAT | O_WRONLY); }", "1 f call system-write open /etc/passwd"},
	{"a.c", "void f() { chmod(p, 0755); chmod(p, S_ISUID | 0755); }", "1 f call setuid-file chmod"},
	{"a.c", "void f() { syscall(SYS_gettid); syscall(__NR_execve, \"/bin/sh\"); syscall(59); }", "1 f call exec syscall execve /bin/sh; 1 f call unresolved syscall"},
	{"a.c", "void f() { dlsym(h, \"puts\"); dlsym(h, \"system\"); dlsym(h, name); }", "1 f call exec dlsym system; 1 f call unresolved dlsym"},
	{"a.c", "void f() { __asm__ volatile(\"mov x8, 221\\n\\tsvc #0\" ::: \"memory\"); asm(\"pause\"); }", "1 f call unresolved svc"},
	{"a.c", "int harmless(char *) __asm__(\"system\");", "1 call exec system"},
	{"a.c", "static void f(void) __attribute__((constructor(101)));\nstatic void f(void) { system(c); }", "2 f load exec system"},
	{"a.c", "__attribute__((__constructor__)) void f() { system(c); }\nint main() { system(c); }", "1 f load exec system; 2 main start exec system"},
	{"a.c", "#if A\nvoid f(int a) {\n#else\nvoid f(long a) {\n#endif\n}\nvoid g() { system(c); }", "7 g call exec system"},
	{"a.S", "# it's a comment\nstart:\n\tbl system\n\tint $0x80\n\tsc $2, 0($4)\n", "3 start call exec system; 4 start call unresolved int"},
}

func TestUses(t *testing.T) {
	for _, c := range useCases {
		assert.Equal(t, c.want, usesIn(t, c.name, c.source), c.source)
	}
}

func TestLines(t *testing.T) {
	// Each line's letter says what it is: blank, foreign, for a processor, conditional, or none of these.
	const marked = `.#ifndef GUARD_H
.#define GUARD_H
b/* a comment
b   over two lines */
./* and code */ int a;
.#ifdef _WIN32
fint b;
f# if X
fint c;
f# endif
.#elif defined(__aarch64__) || __SIZEOF_LONG__ == 4
pint d;
.#else
pint e;
.#endif
.#if HAVE_X || \
.    defined __APPLE__
cint f;
.#endif
.#if HAVE_X && _MSC_VER >= 1900
fint g;
.#elif !defined(__linux__)
fint h;
.#elif 0 ? 0 : 1
cint i;
.#endif
.#if 0
fit's no code
.#elif 1
cint j;
.#else
fint k;
.#endif
.#define __sun
.#ifdef __sun
cint l;
.#endif
.#endif
`
	var source, want, got strings.Builder
	for line := range strings.Lines(marked) {
		want.WriteString(line[:1])
		source.WriteString(line[1:])
	}
	file, err := Read("a.h", []byte(source.String()))
	require.NoError(t, err)
	for _, line := range file.Lines {
		switch {
		case line.Blank:
			got.WriteString("b")
		case line.Foreign:
			got.WriteString("f")
		case line.Processor:
			got.WriteString("p")
		case line.Conditional:
			got.WriteString("c")
		default:
			got.WriteString(".")
		}
	}
	assert.Equal(t, want.String(), got.String())
}

func TestRefusals(t *testing.T) {
	for source, cause := range map[string]string{
		"/* no end":                           "a.c: a comment has no end",
		"#endif":                              "line 1: #endif has no #if",
		"#ifdef _WIN32\n":                     "have no #endif",
		"// what??/\nint a;":                  "line 1 has a trigraph",
		strings.Repeat("#if A\n", MaxDepth+1): "lies deeper than",
	} {
		_, err := Read("a.c", []byte(source))
		assert.ErrorContains(t, err, cause)
	}
}

func TestIsPort(t *testing.T) {
	for path, want := range map[string]bool{
		"win32/io.c": true, "src/OS2/io.c": true, "src/io_win32.c": true, "lib/darwin.c": true,
		"src/window.c": false, "src/win32_compat_for_all.c": false, "arm64/io.c": false, "hurd/io.c": false, "": false,
	} {
		assert.Equal(t, want, IsPort(path), path)
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range useCases {
		f.Add(c.name, c.source)
	}
	f.Add("a.c", "#if !(defined(A) && B(1) < 2) || 0x1L\n#elifndef _WIN32\n#endif\n")
	f.Fuzz(func(t *testing.T, name, source string) {
		file, err := Read(name, []byte(source))
		if err != nil {
			return
		}
		for _, u := range file.Uses {
			require.LessOrEqual(t, u.Line, len(file.Lines))
			require.False(t, file.Line(u.Line).Blank)
		}
	})
}
