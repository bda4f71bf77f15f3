package tarball

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive/archivetest"
)

// newSigner returns a key and a signature by it.
func newSigner(tb testing.TB) (key, signature string) {
	tb.Helper()
	var public, signed bytes.Buffer
	signer := archivetest.NewKey(tb)
	armored, err := armor.Encode(&public, openpgp.PublicKeyType, nil)
	require.NoError(tb, err)
	require.NoError(tb, errors.Join(signer.Serialize(armored), armored.Close(), openpgp.ArmoredDetachSign(&signed, signer, strings.NewReader("fern"), nil)))
	return public.String() + "\n", signed.String()
}

func TestLapses(t *testing.T) {
	const keyring, signed, harness = "debian/upstream/signing-key.asc", "../fern.tar.gz.asc", "int LLVMFuzzerTestOneInput();"
	key, signature := newSigner(t)
	otherKey, otherSignature := newSigner(t)
	survey := func(changes files) safeguards {
		dir := t.TempDir()
		tree := files{keyring: key, signed: signature, "fuzz/read.c": harness, "fuzz/build.sh": "./configure --disable-shared", ".github/workflows/ci.yml": "run: make fuzz"}
		maps.Copy(tree, changes)
		for name, content := range tree {
			if path := filepath.Join(dir, "tree", name); content != "" {
				require.NoError(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
			}
		}
		found, err := findSafeguards(dir+"/tree", dir)
		require.NoError(t, err)
		return found
	}
	older := survey(nil)
	for want, changes := range map[string]files{
		`^$`:                                     {"fuzz/read.c": "", "tests/fuzz_read.c": harness, "fuzz/build.sh": "./configure --disable-shared # --disable-ifunc"},
		`the new one does not\.$`:                {signed: ""},
		`signed by \w{16}; the old .* \w{16}\.$`: {signed: otherSignature},
		`no longer holds`:                        {keyring: ""},
		`trusts a new signing key: \w{40}\.$`:    {keyring: key + otherKey},
		`fewer fuzz harnesses: fuzz/read\.c\.$`:  {"fuzz/read.c": ""},
		`drops fuzzing .*ci\.yml\.$`:             {".github/workflows/ci.yml": "# run: make fuzz"},
		`off for its fuzzers: fuzz/build\.sh`:    {"fuzz/build.sh": "./configure --disable-shared --disable-ifunc"},
	} {
		newer := survey(changes)
		assert.Regexp(t, want, strings.Join(append(signingLapses(older, newer), fuzzingLapses(older, newer)...), " "))
	}
}

func FuzzKeysAndSignatures(f *testing.F) {
	key, signature := newSigner(f)
	f.Add([]byte(key + signature))
	f.Add([]byte(signature))
	f.Fuzz(func(t *testing.T, data []byte) {
		assert.Regexp(t, `^([0-9A-F]{16}|an unknown key)$`, signerOf(data))
		assert.Regexp(t, `^[0-9A-F]*$`, strings.Join(fingerprints(data), ""))
	})
}
