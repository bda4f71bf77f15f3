package oracle_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/oracle"
)

func TestTheCLibrarysTablesAreNoBehaviour(t *testing.T) {
	const gconv = "openat /usr/lib/x86_64-linux-gnu/gconv/"
	for calls, want := range map[string]string{
		gconv + "ISO8859-2.so read, read 3, newfstatat, mmap executable, close, write 1": "write",
		gconv + "missing.so read, " + gconv + "libJIS.so read, read 3, close":            "",
		"openat /etc/localtime read, fstat, read 3, lseek, close, stat /etc/localtime":   "",
		gconv + "missing.so read, read 0, socket AF_INET, close":                         "close read socket",
		gconv + "missing.so read, stat /root, close":                                     "close stat",
		gconv + "a.so read, mmap anonymous executable, close":                            "close mmap",
		gconv + "a.so write, close":                                                      "close openat",
		gconv + "../../../../etc/shadow read, read 3, close":                             "close openat read",
	} {
		assert.Equal(t, want, strings.Join(oracle.Observe(traced(calls)).Profile, " "), calls)
	}
}
