package build_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/recipe"
	"lilygate/internal/run/sandbox"
)

// parts are sources for a program that prints what two functions return.
const parts = `set -e
root=$PWD/debian/tmp
echo 'int one(void), two(void); int printf(const char *, ...); int main(void) { printf("%d %d\n", one(), two()); }' >both.c
printf '#include "config.h"\nint NAME(void) { return VALUE; }\n' >part.c
configure() { printf '#define NAME %s\n#define VALUE %s\n' "$1" "$2" >config.h; }
part() { configure "$1" "$2"; gcc -O2 -fPIC -c part.c -o part.o; mv part.o "$1.o"; }
`

func TestTheCompilationsThatATargetNeedsAreReplayed(t *testing.T) {
	t.Parallel()
	w, base := fixture.Chroot(t)
	command := recipe.Target{Command: []string{"/usr/bin/both"}}
	harness := recipe.Target{Harness: "h.c", Libs: []string{"-lparts"}, Files: map[string][]byte{"h.c": []byte(
		`int one(void), two(void); int printf(const char *, ...);
		int LLVMFuzzerTestOneInput(const char *data, long size) { printf("%d %d\n", one(), two()); return 0; }`)}}
	for name, test := range map[string]struct {
		script string
		target recipe.Target
		// instrumented lists the files below /usr, and refusal is why the package is built whole.
		instrumented, refusal string
	}{
		"files that are rewritten, moved and removed": {
			script: `
part one 1; part two 2
mkdir sub .deps; ar rcT sub/thin.a one.o; ar rc fat.a two.o; strip -g fat.a
echo '-L../sub -l:thin.a ../fat.a' >sub/options
(cd sub; gcc -MD -MF ../.deps/both.d ../both.c @options -o ../both)
install -s both $root/usr/bin; rm -r *.o *.a both* part.c config.h sub`,
			target: command, instrumented: "bin/both",
		},

		"files in /tmp": {
			script: `
part one 1; configure two 2; cp config.h part.c both.c one.o /tmp; cd /tmp; gcc -c part.c; gcc both.c one.o part.o -o $root/usr/bin/both`,
			target: command, instrumented: "bin/both",
		},

		"a private library, linked for the tree": {
			script: `
part one 1; part two 2
gcc -shared one.o two.o -Wl,-soname,libparts.so.1 -o libparts.so.1.0; ln -s libparts.so.1.0 libparts.so
gcc both.c -L. -lparts -Wl,-rpath,/build/source/aaaaaa -o both
sed -i 's,/build/source/aaaaaa,/usr/lib/././././own,' both
install -D libparts.so.1.0 $root/usr/lib/own/libparts.so.1; install both $root/usr/bin`,
			target: command, instrumented: "bin/both lib/own/libparts.so.1",
		},

		"a static library": {
			script: `
part one 1; part two 2; ar rcs $root/usr/lib/libparts.a one.o two.o; strip -g $root/usr/lib/libparts.a`,
			target: harness, instrumented: "lib/libparts.a",
		},

		"a shared library beside a static one": {
			script: `
part one 1; part two 2; ar rcs $root/usr/lib/libparts.a one.o two.o; gcc -shared one.o two.o -o $root/usr/lib/libparts.so`,
			target: harness, instrumented: "lib/libparts.so",
		},

		"an object that the linker made by itself": {
			script: `
part one 1; part two 2; ld -r one.o two.o -o parts.o; gcc both.c parts.o -o $root/usr/bin/both`,
			target: command, instrumented: "bin/both bin/sprout lib/libsprout.so", refusal: "no recorded command made /build/source/parts.o",
		},

		"a source on standard input": {
			script: `
part one 1; configure two 2; gcc -x c -c - -o two.o <part.c; gcc both.c one.o two.o -o $root/usr/bin/both`,
			target: command, instrumented: "bin/both bin/sprout lib/libsprout.so", refusal: "no recorded command made /build/source/two.o",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx := t.Context()
			builder := builderOf(t, w, base, fixture.Sprout(t, "1.0", fixture.Plants{"/script": parts + test.script, "install": "\tbash script\n"}))
			builder.Jobs = 2
			env, err := builder.Environment(ctx)
			fixture.MustBuild(t, err)
			installed, err := builder.Install(ctx, env, genuine(t, builder), recipe.Recipe{})
			fixture.MustBuild(t, err)
			variant, err := builder.InstrumentedFor(ctx, env, installed, nil, []recipe.Target{test.target})
			fixture.MustBuild(t, err)
			assert.Equal(t, test.refusal, variant.Unreplayed, w.Tail(variant.Log))

			program, err := builder.VariantProgram(ctx, installed, variant, test.target)
			fixture.MustBuild(t, err)
			var said bytes.Buffer
			const look = `cd /usr; grep -ls __afl_area_ptr bin/{both,sprout} lib/lib{parts,sprout}.* lib/own/*; echo x | "$0"`
			_, err = w.Run(ctx, "running it", sandbox.Spec{Root: program.Root, Stdout: &said},
				sandbox.Command{Args: []string{"/bin/bash", "-c", look, program.Command.Args[0]}})
			fixture.MustBuild(t, err)
			require.Equal(t, test.instrumented+" 1 2", strings.Join(strings.Fields(said.String()), " "))
		})
	}
}
