package store

import (
	"errors"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/digest"
	"lilygate/internal/policy/review"
)

// MaxCredentials is how many tokens, sessions and links may be good at once.
const MaxCredentials = 10_000

// PutCredential stores what the secret with this digest proves. It also clears
// away those that have expired.
func (s *Store) PutCredential(secret digest.Digest, c review.Credential) error {
	return s.update(func(tx *bolt.Tx) error {
		live, taken := 0, false
		_, err := sweep(tx, credentialsBucket, func(other review.Credential) bool {
			if !other.Expired(c.Created) {
				live, taken = live+1, taken || c.Use == review.Token && other.Use == c.Use && other.Name == c.Name
			}
			return other.Expired(c.Created)
		})
		switch {
		case taken:
			return review.Conflict.Refuse("there is a token named %s already; revoke it, or choose another name", c.Name)
		case live >= MaxCredentials:
			return review.Conflict.Refuse("the limit of %d tokens and sessions is reached; revoke some with lilygate token revoke", MaxCredentials)
		}
		return errors.Join(err, credentialsBucket.put(tx, []byte(secret), c))
	})
}

// Credential returns what a secret proves now, or ErrNotFound.
func (s *Store) Credential(secret digest.Digest, now time.Time) (c review.Credential, err error) {
	err = s.view(func(tx *bolt.Tx) error { return credentialsBucket.get(tx, []byte(secret), &c) })
	if err == nil && c.Expired(now) {
		return review.Credential{}, ErrNotFound
	}
	return c, err
}

// SpendCredential removes one. Of several callers, all but one get ErrNotFound.
func (s *Store) SpendCredential(secret digest.Digest) error {
	return s.update(func(tx *bolt.Tx) error {
		if credentialsBucket.in(tx).Get([]byte(secret)) == nil {
			return ErrNotFound
		}
		return credentialsBucket.in(tx).Delete([]byte(secret))
	})
}

// Credentials returns those that are good now.
func (s *Store) Credentials(now time.Time) (all []review.Credential, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		return each(tx, credentialsBucket, func(_ []byte, c review.Credential) error {
			if !c.Expired(now) {
				all = append(all, c)
			}
			return nil
		})
	})
	return all, err
}

// RevokeCredentials removes every one with a name, and returns how many there were.
func (s *Store) RevokeCredentials(name string) (count int, err error) {
	err = s.update(func(tx *bolt.Tx) error {
		count, err = sweep(tx, credentialsBucket, func(c review.Credential) bool { return strings.EqualFold(c.Name, name) })
		return err
	})
	return count, err
}
