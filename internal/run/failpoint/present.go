//go:build failpoints

package failpoint

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
)

var (
	// LILYGATE_FAILPOINT="2 commit" chooses the second point whose name holds "commit".
	nth, words, _ = strings.Cut(os.Getenv("LILYGATE_FAILPOINT"), " ")
	passed        atomic.Int64
)

// Pass marks a point. At the chosen one it says so, and stops the whole process.
func Pass(name string) {
	if words == "" || !strings.Contains(name, words) || strconv.FormatInt(passed.Add(1), 10) != nth {
		return
	}
	fmt.Fprintln(os.Stderr, "failpoint:", name)
	_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) // A process may always signal itself.
	select {}
}
