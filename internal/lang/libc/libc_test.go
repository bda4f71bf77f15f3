package libc

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPlain(t *testing.T) {
	for symbol, want := range map[string]string{
		"system@GLIBC_2.2.5": "system", "__libc_system": "system", "_IO_new_popen": "popen", "__open64_2": "open",
		"__open64_nocancel": "open", "__GI___execve": "execve", "fopen64": "fopen", "my_system": "my_system",
	} {
		assert.Equal(t, want, Plain(symbol))
	}
}

func TestAbsolute(t *testing.T) {
	for text, want := range map[string]string{
		"/etc/./cron.d//x": "/etc/cron.d/x", "%s/.bashrc": "/home/user/.bashrc", ".ssh/id_rsa": "/home/user/.ssh/id_rsa",
		"%s.lock": "", "%s/../x": "", "notes.txt": "",
	} {
		assert.Equal(t, want, Absolute(text), text)
	}
}

func TestEveryCallHasARule(t *testing.T) {
	for name, c := range known.calls {
		assert.Contains(t, rules, c.Rule, name)
		assert.Equal(t, name, Plain(name))
	}
}
