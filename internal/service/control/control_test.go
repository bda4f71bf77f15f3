package control

import (
	"context"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/source"
	"lilygate/internal/state/config"
)

// The groups adm (4) and mail (8) are on every Debian system.
func TestRoles(t *testing.T) {
	rules := config.Control{Operators: "adm", Submitters: "mail"}
	for _, c := range []struct {
		peer credentials
		want Caller
	}{
		{credentials{uid: 0}, Caller{"root", Operator}},
		{credentials{uid: 65534, groups: []uint32{65534, 4}}, Caller{"nobody", Operator}},
		{credentials{uid: 65534, groups: []uint32{8}}, Caller{"nobody", Submitter}},
		{credentials{uid: 61234, groups: []uint32{0}}, Caller{"user 61234", Stranger}},
	} {
		assert.Equal(t, c.want, c.peer.caller(t.Context(), rules, ""))
	}
	assert.Equal(t, Stranger, credentials{uid: 65534, groups: []uint32{0, 4}}.caller(t.Context(), config.Control{Operators: "no-such-group"}, "").Role)
}

func TestOnlyRootIsBelievedAboutSudo(t *testing.T) {
	rules := config.Control{Operators: "adm"}
	assert.Equal(t, "mail", credentials{uid: 0}.caller(t.Context(), rules, "mail").Name)
	assert.Equal(t, "root", credentials{uid: 0}.caller(t.Context(), rules, "no-such-user").Name)
	assert.Equal(t, "nobody", credentials{uid: 65534, groups: []uint32{4}}.caller(t.Context(), rules, "mail").Name)
}

func TestTheSocketKnowsItsCaller(t *testing.T) {
	t.Setenv(sudoVariable, "")
	path := filepath.Join(t.TempDir(), strings.Repeat("long", 30), "control.sock")
	require.NoError(t, os.Mkdir(filepath.Dir(path), 0o700))
	listener, err := Listen(t.Context(), path)
	require.NoError(t, err)
	_, err = Listen(t.Context(), path)
	require.ErrorContains(t, err, "already listens")

	whoami := func(_ context.Context, caller Caller, _ struct{}) (Caller, error) { return caller, nil }
	rules := func() config.Control { return config.Control{} }
	mux := http.NewServeMux()
	mux.Handle("/whoami", command(Operator, newDoor(rules), whoami))
	mux.Handle("/beyond", command(Operator+1, newDoor(rules), whoami))
	server := &http.Server{Handler: mux, ConnContext: withConn}
	go func() { _ = server.Serve(listener) }()

	caller, err := call[Caller](t.Context(), Client(path), "whoami", struct{}{})
	require.NoError(t, err)
	account, err := user.Current()
	require.NoError(t, err)
	assert.Equal(t, Caller{account.Username, Operator}, caller)
	_, err = call[Caller](t.Context(), Client(path), "beyond", struct{}{})
	assert.ErrorContains(t, err, account.Username+" may not do that")
	_, err = call[Caller](t.Context(), Client(path), "whoami", strings.Repeat("a", maxRequest))
	assert.ErrorContains(t, err, "too large); send JSON of at most 64 KiB")

	require.NoError(t, server.Close())
	again, err := Listen(t.Context(), path)
	require.NoError(t, err, "a dead daemon's socket is replaced")
	require.NoError(t, again.Close())
}

func TestFromReprepro(t *testing.T) {
	announced := Upload{Source: "xz-utils", Version: "5.6.1-1", Suite: "sid", Announced: true}
	for line, want := range map[string]Upload{
		"add sid dsc main source xz-utils 5.6.1-1 -- pool/a.dsc":                    announced,
		"replace sid dsc main source xz-utils 5.6.1-1 5.6.0-1 -- pool/a -- pool/b":  announced,
		"add sid deb main amd64 liblzma5 5.6.1-1 -- pool/a.deb":                     {},
		"remove sid dsc main source xz-utils 5.6.0-1 -- pool/xz-utils_5.6.0-1.dsc ": {},
	} {
		got, err := FromReprepro(strings.Fields(line))
		require.NoError(t, err, line)
		assert.Equal(t, want, got, line)
	}
	_, err := FromReprepro([]string{"xz-utils"})
	assert.ErrorContains(t, err, `pass all of "$@"`)
}

func FuzzParseUpload(f *testing.F) {
	f.Add("Xz-Utils/sid=1:5.6-1")
	f.Fuzz(func(t *testing.T, text string) {
		if upload, err := ParseUpload(text); err == nil {
			assert.NoError(t, source.CheckName(upload.Source))
		}
	})
}
