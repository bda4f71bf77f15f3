package screen

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/check"
)

func TestANewCallForOneProcessorIsHeldThoughOldHadTheCapability(t *testing.T) {
	const before = "void run(void) { system(\"make\"); }\n"
	const port = "#ifdef __aarch64__\nvoid port(void) { system(\"true\"); }\n#endif\n"
	const raw = "#ifdef __aarch64__\nvoid port(long n) { syscall(n); }\n#endif\n"
	for name, c := range map[string]struct {
		older, added string
		held         bool
	}{
		"new":               {before, port, true},
		"as before":         {before + port, port, false},
		"for all":           {before, before, false},
		"a raw system call": {"void any(long n) { syscall(n); }\n", raw, false},
		"removing a file":   {before, "#ifdef __s390x__\nvoid port(void) { unlink(\"/var/lib/a\"); }\n#endif\n", true},
		"a temporary one":   {before, "#ifdef __s390x__\nvoid port(void) { unlink(\"/tmp/perf.map\"); }\n#endif\n", false},
		"a file, for all":   {before, "void any(void) { unlink(\"/var/lib/a\"); }\n", false},
	} {
		s := &sourceReading{task: Task{Builds: check.Builds{Old: &check.Side{}}}, shipped: &shipment{}}
		s.Older = map[string]sourceFile{"a.c": readSourceFile("a.c", []byte(c.older), true)}
		s.Changed = map[string]sourceFile{"a.c": readSourceFile("a.c", []byte(c.added), true)}
		held, _ := s.gains(nil)
		assert.Equal(t, c.held, len(held) > 0, name)
	}
}
