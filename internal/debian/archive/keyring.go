package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"lilygate/internal/debian/dists"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
)

// keyring holds the keys that may sign one suite.
type keyring struct {
	keys         openpgp.EntityList
	fingerprints []string
}

// loadKeyring reads the files anew each time, so that a key which the admin
// removes stops counting at the next poll.
func loadKeyring(suite dists.Suite) (keyring, error) {
	ring := keyring{fingerprints: suite.Fingerprints}
	// apt's trusted.gpg.d may hold an empty or odd file, so one that cannot be
	// used matters only when no key is left.
	var problems []error
	add := func(name string, data []byte, err error) {
		var keys openpgp.EntityList
		if err == nil {
			keys, err = parseKeys(data)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", name, err))
		}
		ring.keys = append(ring.keys, keys...)
	}
	for _, path := range suite.Keyrings {
		data, err := readFile(path, maxKeyringSize)
		add("keyring "+path, data, err)
	}
	if suite.InlineKeys != "" {
		add("the key in Signed-By", []byte(suite.InlineKeys), nil)
	}
	if len(ring.keys) == 0 {
		advice := errors.New("there is no key to verify it with; set keyring to a file made by gpg --export")
		return keyring{}, errors.Join(append([]error{advice}, problems...)...)
	}
	return ring, nil
}

func parseKeys(data []byte) (openpgp.EntityList, error) {
	packets, err := dearmor(data, openpgp.PublicKeyType)
	if err != nil {
		return nil, err
	}
	keys, err := openpgp.ReadKeyRing(bytes.NewReader(packets))
	if err == nil && len(keys) == 0 {
		err = errors.New("it holds no key")
	}
	return keys, err
}

// dearmor returns the packets of every armored block of one type, where the
// library would stop after the first. Binary data is returned as it is.
func dearmor(data []byte, blockType string) ([]byte, error) {
	begin := []byte("-----BEGIN " + blockType + "-----")
	blocks := bytes.Split(data, begin)[1:]
	if len(blocks) == 0 {
		return data, nil
	}
	var packets bytes.Buffer
	for _, text := range blocks {
		block, err := armor.Decode(bytes.NewReader(slices.Concat(begin, text)))
		if err == nil {
			_, err = io.Copy(&packets, block.Body)
		}
		if err != nil {
			return nil, fmt.Errorf("its armor is damaged: %w", err)
		}
	}
	return packets.Bytes(), nil
}

// allows applies apt's rule: a fingerprint stands for a key and its subkeys,
// or with "!" after it for that very key.
func (k keyring) allows(signer *openpgp.Entity, keyID uint64) bool {
	names := []string{fmt.Sprintf("%X", signer.PrimaryKey.Fingerprint)}
	for _, key := range (openpgp.EntityList{signer}).KeysById(keyID) {
		name := fmt.Sprintf("%X", key.PublicKey.Fingerprint)
		names = append(names, name, name+"!")
	}
	return len(k.fingerprints) == 0 || slices.ContainsFunc(k.fingerprints, func(want string) bool {
		return slices.Contains(names, strings.ToUpper(want))
	})
}
