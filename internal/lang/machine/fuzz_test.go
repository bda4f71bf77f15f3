package machine

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzRead goes past Read's recovery, so that it finds the panics which that would turn into errors.
func FuzzRead(f *testing.F) {
	const source = prelude + `static KEPT void *find(char *n) { return dlsym(0, n); }
		__attribute__((constructor)) long f(long n) { return find("popen") ? RAW(n) : open("/etc/shadow", 0); }`
	for architecture := range targets {
		f.Add(compile(f, source, clangFor(architecture)+" -O2 -shared -s -Wl,-z,max-page-size=4096"))
		f.Add(compile(f, source, clangFor(architecture)+" -O2 -c"))
	}
	f.Add(archive(f, compile(f, source, "gcc -O2 -c")))
	f.Add(compile(f, source, "gcc -O2 -g -shared -fPIC -Wl,-z,noseparate-code"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := read(data)
		require.NotEqual(t, file == nil, err == nil)
		if err == nil {
			Link([]*File{file})
		}
	})
}

// BenchmarkHundredMegabytes reads a library of that much code, made of copies of an object that is dense with branches.
func BenchmarkHundredMegabytes(b *testing.B) {
	const size, perObject = 100 << 20, 200
	var source strings.Builder
	source.WriteString(prelude)
	for i := range perObject {
		fmt.Fprintf(&source, `static KEPT long f%d(long *v, long n) {
			long sum = %[1]d;
			for (long i = 0; i < n; i++)
				switch (v[i] & 7) {
				case 0: sum += puts("zero"); break;
				case 1: sum ^= f%d(v + 1, n / 2); break;
				case 2: { char text[40]; sum += snprintf(text, sizeof text, "%%ld", sum); break; }
				case 3: for (long j = 0; j < i; j++) v[j] = v[j] * sum + (v[j] >> 3); break;
				case 4: if (sum > 99) return sum;
				default: sum -= v[i] / 7;
				}
			return sum;
		}
		`, i, max(i-1, 0))
	}
	fmt.Fprintf(&source, `__attribute__((used)) static long last(long *v) { return f%d(v, *v) + system("id"); }`, perObject-1)
	object := compile(b, source.String(), "gcc -O2 -fPIC -c")
	dir, command := b.TempDir(), []string{"ld.lld-19", "-shared", "-s", "--eh-frame-hdr", "-o", "large.so"}
	write(b, dir+"/a.o", object)
	for range size/mustRead(b, object).Size + 1 {
		command = append(command, "a.o")
	}
	run(b, dir, command...)
	data := contents(b, dir+"/large.so")
	b.SetBytes(size)
	for b.Loop() {
		require.GreaterOrEqual(b, mustRead(b, data).Size, size)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys>>20), "MiB")
}
