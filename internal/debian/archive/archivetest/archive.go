// Package archivetest makes real signed archives and tiny packages for tests.
package archivetest

import (
	"bytes"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"lilygate/internal/debian/dists"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/stretchr/testify/require"
)

// Archive is a signed archive in a temporary folder.
type Archive struct {
	// Dir is the archive's root, and URI its file:// address.
	Dir, URI string
	// Keyring is the path of a binary keyring that holds Key.
	Keyring string
	Key     *openpgp.Entity

	t    testing.TB
	date time.Time // of the last publication
}

// New returns an empty archive with a fresh key.
func New(tb testing.TB) *Archive {
	tb.Helper()
	root := tb.TempDir()
	a := &Archive{
		Dir: filepath.Join(root, "archive"), Keyring: filepath.Join(root, "keyring.gpg"), Key: NewKey(tb),
		// Far enough back that a second for each publication never reaches the future.
		t: tb, date: time.Now().Add(-24 * time.Hour).Truncate(time.Second),
	}
	a.URI = (&url.URL{Scheme: "file", Path: a.Dir}).String()
	var keyring bytes.Buffer
	require.NoError(tb, a.Key.Serialize(&keyring))
	write(tb, a.Keyring, keyring.Bytes())
	require.NoError(tb, os.Mkdir(a.Dir, 0o755))
	return a
}

// NewKey returns a fresh signing key.
func NewKey(tb testing.TB) *openpgp.Entity {
	tb.Helper()
	key, err := openpgp.NewEntity("Test Archive", "", "archive@example.org", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	require.NoError(tb, err)
	return key
}

// Suite describes one of the archive's suites to a client.
func (a *Archive) Suite(name string) dists.Suite {
	return dists.Suite{Name: name, URI: a.URI, Keyrings: []string{a.Keyring}, Components: []string{"main"}, CheckValidUntil: true}
}

// Path returns where a file lies, given its path from the archive's root.
func (a *Archive) Path(file string) string {
	return filepath.Join(a.Dir, file)
}

// Write puts a file in the archive, whatever its indexes say.
func (a *Archive) Write(file string, data []byte) {
	a.t.Helper()
	write(a.t, a.Path(file), data)
}

// Read returns a file of the archive.
func (a *Archive) Read(file string) []byte {
	a.t.Helper()
	return read(a.t, a.Path(file))
}

// Clearsign returns text with a signature by each key around it.
func Clearsign(tb testing.TB, text []byte, keys ...*openpgp.Entity) []byte {
	tb.Helper()
	private := make([]*packet.PrivateKey, len(keys))
	for i, key := range keys {
		private[i] = key.PrivateKey
	}
	var signed bytes.Buffer
	w, err := clearsign.EncodeMulti(&signed, private, nil)
	require.NoError(tb, err)
	_, err = w.Write(bytes.TrimSuffix(text, []byte("\n")))
	require.NoError(tb, err)
	require.NoError(tb, w.Close())
	return append(signed.Bytes(), '\n')
}

func write(tb testing.TB, path string, data []byte) {
	tb.Helper()
	require.NoError(tb, os.MkdirAll(filepath.Dir(path), 0o755))
	// Renamed into place, for a daemon that polls while a test publishes.
	require.NoError(tb, os.WriteFile(path+".new", data, 0o644))
	require.NoError(tb, os.Rename(path+".new", path))
}

func read(tb testing.TB, path string) []byte {
	tb.Helper()
	data, err := os.ReadFile(path)
	require.NoError(tb, err)
	return data
}
