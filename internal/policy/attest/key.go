package attest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"github.com/secure-systems-lab/go-securesystemslib/signerverifier"
)

const payloadType = "application/vnd.in-toto+json"

// MaxSize bounds an envelope. The kernel's binaries, on every architecture, take under 2 MiB.
const MaxSize = 16 << 20

// Key is an Ed25519 key, of which only the public half may be known.
type Key struct {
	*signerverifier.ED25519SignerVerifier
	// IsPrivate says that it can sign.
	IsPrivate bool
}

// ParseKey reads one in PEM, as openssl writes it.
func ParseKey(text string) (Key, error) {
	parsed, err := signerverifier.LoadKey([]byte(text))
	if err != nil || parsed.KeyType != signerverifier.ED25519KeyType {
		return Key{}, errors.New("it is no Ed25519 key in PEM; make one with openssl genpkey -algorithm ed25519, " +
			"and its public half with openssl pkey -pubout")
	}
	key, err := signerverifier.NewED25519SignerVerifierFromSSLibKey(parsed)
	return Key{key, parsed.KeyVal.Private != ""}, err
}

// Seal returns a signed envelope. The same statement always gives the same bytes.
func (k Key) Seal(ctx context.Context, s Statement) ([]byte, error) {
	payload, err := json.Marshal(s)
	signer, signerErr := dsse.NewEnvelopeSigner(k)
	if err := errors.Join(err, signerErr); err != nil {
		return nil, err
	}
	envelope, err := signer.SignPayload(ctx, payloadType, payload)
	if err != nil {
		return nil, err
	}
	return json.Marshal(envelope)
}

// Open returns the statement in an envelope that this key has signed.
func (k Key) Open(ctx context.Context, sealed []byte) (s Statement, _ error) {
	var envelope dsse.Envelope
	if len(sealed) > MaxSize {
		return s, fmt.Errorf("it is larger than the limit of %d MiB", MaxSize>>20)
	}
	if err := json.Unmarshal(sealed, &envelope); err != nil {
		return s, errors.New("it is no DSSE envelope")
	}
	verifier, err := dsse.NewEnvelopeVerifier(k)
	if err == nil {
		_, err = verifier.Verify(ctx, &envelope)
	}
	if err != nil {
		return s, errors.New("it is not signed by verdicts_key")
	}
	payload, err := envelope.DecodeB64Payload()
	if err == nil {
		err = json.Unmarshal(payload, &s)
	}
	if err != nil || envelope.PayloadType != payloadType || s.Type != statementType || s.PredicateType != predicateType {
		return Statement{}, errors.New("it is no verdict of lilygate's")
	}
	return s, nil
}
