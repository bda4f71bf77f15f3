package archive_test

import (
	"bytes"
	"crypto"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/archive/archivetest"
)

func armored(t *testing.T, keys ...*openpgp.Entity) string {
	t.Helper()
	var text bytes.Buffer
	for _, key := range keys {
		w, err := armor.Encode(&text, openpgp.PublicKeyType, nil)
		require.NoError(t, err)
		require.NoError(t, key.Serialize(w))
		require.NoError(t, w.Close())
		text.WriteByte('\n')
	}
	return text.String()
}

func TestForgedInRelease(t *testing.T) {
	f := newFixture(t)
	f.Publish("stable")
	good := f.Read(inRelease)
	block, _ := clearsign.Decode(good)
	for name, tc := range map[string]struct {
		text []byte
		want string
	}{
		"unsigned":      {block.Plaintext, "not with a signed message"},
		"empty":         {nil, "not with a signed message"},
		"stanza before": {slices.Concat([]byte("Suite: stable\n\n"), good), "not with a signed message"},
		"stanza after":  {slices.Concat(good, []byte("\nSuite: stable\n")), "outside its signature"},
		"two messages":  {slices.Concat(good, good), "outside its signature"},
		"cut short":     {good[:len(good)-40], "cut short"},
		"edited":        {bytes.Replace(good, []byte("Components: main"), []byte("Components: evil"), 1), "did not sign this text"},
		"other key":     {archivetest.Clearsign(t, block.Plaintext, archivetest.NewKey(t)), "is not in the keyring"},
	} {
		f.Write(inRelease, tc.text)
		_, err := f.client.Read(t.Context(), f.suite("stable"), nil)
		assert.ErrorIs(t, err, archive.ErrRefused, name)
		assert.ErrorContains(t, err, tc.want, name)
	}
}

func TestForgedDetachedRelease(t *testing.T) {
	const release = "dists/stable/Release"
	f := newFixture(t)
	f.PublishRelease("stable", archivetest.Release{Detached: true})
	last := f.snapshot(f.suite("stable"))
	refused := func(want string) {
		t.Helper()
		_, err := f.client.Read(t.Context(), f.suite("stable"), last)
		assert.ErrorIs(t, err, archive.ErrRefused)
		assert.ErrorContains(t, err, want)
	}
	f.Write(release, append([]byte("Label: forged\n"), f.Read(release)...))
	refused("did not sign this text")

	// Built by hand, since the library's own calls no longer sign with SHA-1.
	weak := &packet.Signature{Version: 4, PubKeyAlgo: f.Key.PrimaryKey.PubKeyAlgo, Hash: crypto.SHA1, CreationTime: time.Now()}
	hash := crypto.SHA1.New()
	hash.Write(f.Read(release))
	require.NoError(t, weak.Sign(hash, f.Key.PrivateKey, &packet.Config{NonDeterministicSignaturesViaNotation: new(false)}))
	var signature bytes.Buffer
	require.NoError(t, weak.Serialize(&signature))
	f.Write(release+".gpg", signature.Bytes())
	refused("weak hash SHA-1")

	require.NoError(t, os.Remove(f.Path(release+".gpg")))
	refused("it is not signed")
}

func TestOneGoodSignatureSuffices(t *testing.T) {
	for _, detached := range []bool{false, true} {
		f := newFixture(t)
		unknown, revoked := archivetest.NewKey(t), archivetest.NewKey(t)
		f.PublishRelease("stable", archivetest.Release{Signers: []*openpgp.Entity{unknown, revoked, f.Key}, Detached: detached})
		require.NoError(t, revoked.RevokeKey(packet.KeyCompromised, "", nil))
		suite := f.suite("stable")
		suite.InlineKeys = armored(t, revoked)
		last := f.snapshot(suite)

		suite.Keyrings = nil
		_, err := f.client.Read(t.Context(), suite, last)
		assert.ErrorContains(t, err, revoked.PrimaryKey.KeyIdString()+" is revoked", "even though nothing moved")
	}
}

func TestOnlyTheFirstSignaturesAreTried(t *testing.T) {
	f := newFixture(t)
	strangers := slices.Repeat([]*openpgp.Entity{archivetest.NewKey(t)}, 32)
	f.PublishRelease("stable", archivetest.Release{Signers: append(strangers, f.Key), Detached: true})
	_, err := f.client.Read(t.Context(), f.suite("stable"), nil)
	require.ErrorContains(t, err, "no good signature")

	f.PublishRelease("stable", archivetest.Release{Signers: append(strangers[1:], f.Key), Detached: true})
	f.snapshot(f.suite("stable"))
}

func TestExpiredKey(t *testing.T) {
	f := newFixture(t)
	f.PublishRelease("stable", archivetest.Release{Detached: true})
	then := &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA, KeyLifetimeSecs: 3600, Time: func() time.Time { return time.Unix(1.6e9, 0) }}
	key, err := openpgp.NewEntity("Old Archive", "", "", then)
	require.NoError(t, err)
	var signature bytes.Buffer
	require.NoError(t, openpgp.DetachSign(&signature, key, bytes.NewReader(f.Read("dists/stable/Release")), then))
	f.Write("dists/stable/Release.gpg", signature.Bytes())

	suite := f.suite("stable")
	suite.InlineKeys = armored(t, key)
	_, err = f.client.Read(t.Context(), suite, nil)
	assert.ErrorContains(t, err, "has expired")
}

func TestArmoredKeyringOfSeveralKeys(t *testing.T) {
	f := newFixture(t)
	f.Publish("stable")
	f.Write(inRelease, bytes.ReplaceAll(f.Read(inRelease), []byte("\n"), []byte("\r\n")))
	other := archivetest.NewKey(t)
	f.Write("empty.gpg", nil)
	f.Write("keys.asc", []byte("\ufeff"+strings.ReplaceAll(armored(t, other, f.Key), "\n", "\r\n")))
	suite := f.suite("stable")
	suite.Keyrings = []string{f.Path("empty.gpg"), f.Path("keys.asc")}
	f.snapshot(suite)

	suite.Fingerprints = []string{fmt.Sprintf("%x!", f.Key.PrimaryKey.Fingerprint)}
	f.snapshot(suite)
	suite.Fingerprints = []string{fmt.Sprintf("%X", other.PrimaryKey.Fingerprint)}
	_, err := f.client.Read(t.Context(), suite, nil)
	assert.ErrorContains(t, err, "not one that Signed-By names")
}
