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

// signedRelease is a Release text whose signature is good.
type signedRelease struct {
	name      string
	text      []byte
	signature []byte // only if it is detached
	signed    time.Time
}

// verifyInline returns the signed text of an InRelease file. go-debian cannot
// do this job: it accepts unsigned input, and text before the signed block.
func (k keyring) verifyInline(data []byte, now time.Time) (signedRelease, error) {
	block, rest := clearsign.Decode(data)
	switch {
	case !bytes.HasPrefix(data, []byte("-----BEGIN PGP SIGNED MESSAGE-----")):
		return signedRelease{}, fmt.Errorf("it starts with %.40q and not with a signed message; check the uri, "+
			"and for a proxy that answers in the mirror's place", data)
	case block == nil:
		return signedRelease{}, errors.New("its signed message is damaged or cut short; try another mirror")
	case len(bytes.TrimSpace(rest)) > 0, bytes.Count(data, []byte("\n-----BEGIN PGP SIGNED MESSAGE-----")) > 0:
		return signedRelease{}, errors.New("it holds text outside its signature, so it may be forged; try another mirror")
	}
	signatures, err := readAtMost(block.ArmoredSignature.Body, "its signature", maxSignatureSize)
	if err != nil {
		return signedRelease{}, fmt.Errorf("its signature is damaged (%w); try another mirror", err)
	}
	signed, err := k.verify(block.Bytes, signatures, now)
	if err != nil {
		return signedRelease{}, err
	}
	return signedRelease{name: "InRelease", text: append(block.Plaintext, '\n'), signed: signed}, nil
}

// verifyDetached checks a Release file against its Release.gpg.
func (k keyring) verifyDetached(text, signatures []byte, now time.Time) (signedRelease, error) {
	packets, err := dearmor(signatures, openpgp.SignatureType)
	if err != nil {
		return signedRelease{}, fmt.Errorf("its signature is damaged (%w); try another mirror", err)
	}
	signed, err := k.verify(text, packets, now)
	if err != nil {
		return signedRelease{}, err
	}
	return signedRelease{name: "Release", text: text, signature: signatures, signed: signed}, nil
}

// verify wants one good signature, and returns when that was made. Each is tried alone,
// because Debian signs with several keys and the library stops at the first one that it knows.
func (k keyring) verify(text, signatures []byte, now time.Time) (time.Time, error) {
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
		parsed, err := next.Parse()
		signature, ok := parsed.(*packet.Signature)
		if err != nil || !ok || signature.IssuerKeyId == nil {
			problems = append(problems, "a signature is damaged or of an unsupported kind")
			continue
		}
		if err = k.verifyOne(text, next, signature, now); err == nil {
			return signature.CreationTime.UTC(), nil
		}
		problems = append(problems, err.Error())
	}
	if len(problems) == 0 {
		problems = append(problems, "there is none")
	}
	return time.Time{}, fmt.Errorf("it has no good signature (%.600s); if the archive has a new key, "+
		"add that to the keyring, and otherwise take it as forged", strings.Join(problems, ", "))
}

func (k keyring) verifyOne(text []byte, raw *packet.OpaquePacket, signature *packet.Signature, now time.Time) error {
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
