package archive

import (
	"bytes"
	"crypto"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

var strongHashes = []crypto.Hash{crypto.SHA224, crypto.SHA256, crypto.SHA384, crypto.SHA512, crypto.SHA3_256, crypto.SHA3_512}

// verifyInline returns the signed text of an InRelease file. go-debian cannot
// do this job: it accepts unsigned input, and text before the signed block.
func (k keyring) verifyInline(data []byte, now time.Time) ([]byte, error) {
	block, rest := clearsign.Decode(data)
	switch {
	case !bytes.HasPrefix(data, []byte("-----BEGIN PGP SIGNED MESSAGE-----")):
		return nil, fmt.Errorf("it starts with %.40q and not with a signed message; check the uri, and for a proxy that answers in the mirror's place", data)
	case block == nil:
		return nil, errors.New("its signed message is damaged or cut short; try another mirror")
	case len(bytes.TrimSpace(rest)) > 0, bytes.Count(data, []byte("\n-----BEGIN PGP SIGNED MESSAGE-----")) > 0:
		return nil, errors.New("it holds text outside its signature, so it may be forged; try another mirror")
	}
	signatures, err := readAtMost(block.ArmoredSignature.Body, "its signature", maxSignatureSize)
	if err != nil {
		return nil, fmt.Errorf("its signature is damaged (%w); try another mirror", err)
	}
	if err := k.verify(block.Bytes, signatures, now); err != nil {
		return nil, err
	}
	return append(block.Plaintext, '\n'), nil
}

// verifyDetached checks a Release file against its Release.gpg.
func (k keyring) verifyDetached(text, signatures []byte, now time.Time) error {
	packets, err := dearmor(signatures, openpgp.SignatureType)
	if err != nil {
		return fmt.Errorf("its signature is damaged (%w); try another mirror", err)
	}
	return k.verify(text, packets, now)
}

// verify wants one good signature. Each is tried alone, because Debian signs
// with several keys and the library stops at the first one that it knows.
func (k keyring) verify(text, signatures []byte, now time.Time) error {
	var problems []string
	packets := packet.NewOpaqueReader(bytes.NewReader(signatures))
	for range maxSignatures {
		next, err := packets.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			problems = append(problems, "a signature is damaged")
			break
		}
		if err = k.verifyOne(text, next, now); err == nil {
			return nil
		}
		problems = append(problems, err.Error())
	}
	if len(problems) == 0 {
		problems = append(problems, "there is none")
	}
	return fmt.Errorf("it has no good signature (%.600s); if the archive has a new key, add that to the keyring, and otherwise take it as forged",
		strings.Join(problems, ", "))
}

func (k keyring) verifyOne(text []byte, raw *packet.OpaquePacket, now time.Time) error {
	parsed, err := raw.Parse()
	signature, ok := parsed.(*packet.Signature)
	if err != nil || !ok || signature.IssuerKeyId == nil {
		return errors.New("a signature is damaged or of an unsupported kind")
	}
	key := fmt.Sprintf("key %016X", *signature.IssuerKeyId)
	latest := now.Add(maxClockSkew)
	switch {
	case !slices.Contains(strongHashes, signature.Hash):
		return fmt.Errorf("%s used the weak hash %s", key, signature.Hash)
	case signature.CreationTime.After(latest):
		return fmt.Errorf("%s signed in the future, on %s, or this host's clock is slow", key, formatTime(signature.CreationTime))
	}
	var alone bytes.Buffer
	if err := raw.Serialize(&alone); err != nil {
		return err
	}
	config := &packet.Config{Time: func() time.Time { return latest }}
	signer, err := openpgp.CheckDetachedSignature(k.keys, bytes.NewReader(text), &alone, config)
	switch {
	case errors.Is(err, pgperrors.ErrUnknownIssuer):
		return fmt.Errorf("%s is not in the keyring", key)
	case errors.Is(err, pgperrors.ErrKeyExpired), errors.Is(err, pgperrors.ErrSignatureExpired):
		return fmt.Errorf("%s or its signature has expired", key)
	case errors.Is(err, pgperrors.ErrKeyRevoked):
		return fmt.Errorf("%s is revoked", key)
	case err != nil:
		return fmt.Errorf("%s did not sign this text", key)
	case !k.allows(signer, *signature.IssuerKeyId):
		return fmt.Errorf("%s is not one that Signed-By names", key)
	}
	return nil
}
