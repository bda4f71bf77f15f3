package store

import (
	"errors"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/policy/review"
)

func post(tx *bolt.Tx, notice review.Notice) error {
	return outboxBucket.put(tx, []byte(notice.ID), review.Letter{Notice: notice})
}

func sentKey(channel string) []byte {
	return []byte("sent/" + channel)
}

// Outbox returns the letters that some channel has yet to take, in no order.
func (s *Store) Outbox() (letters []review.Letter, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		return each(tx, outboxBucket, func(_ []byte, l review.Letter) error {
			letters = append(letters, l)
			return nil
		})
	})
	return letters, err
}

// SentSince returns when a channel took each of its messages, from a moment on.
func (s *Store) SentSince(channel string, since time.Time) (times []time.Time, err error) {
	err = s.view(func(tx *bolt.Tx) error { return metaBucket.get(tx, sentKey(channel), &times) })
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return slices.DeleteFunc(times, since.After), err
}

// MarkSent records that a channel has taken letters, and when it took its latest messages.
func (s *Store) MarkSent(channel string, letters []review.Letter, times []time.Time) error {
	return s.update(func(tx *bolt.Tx) error {
		return errors.Join(metaBucket.put(tx, sentKey(channel), times), mark(tx, letters, func(l *review.Letter) { l.Sent = append(l.Sent, channel) }))
	})
}

// MarkFailed records that a channel would not take letters.
func (s *Store) MarkFailed(channel string, letters []review.Letter) error {
	return s.update(func(tx *bolt.Tx) error {
		return mark(tx, letters, func(l *review.Letter) {
			if l.Failures == nil {
				l.Failures = map[string]int{}
			}
			l.Failures[channel]++
		})
	})
}

func mark(tx *bolt.Tx, letters []review.Letter, change func(*review.Letter)) (err error) {
	for _, l := range letters {
		err = errors.Join(err, amend(tx, outboxBucket, []byte(l.ID), change))
	}
	return err
}

// SweepOutbox removes the letters that done picks.
func (s *Store) SweepOutbox(done func(review.Letter) bool) error {
	return s.update(func(tx *bolt.Tx) error {
		_, err := sweep(tx, outboxBucket, done)
		return err
	})
}
