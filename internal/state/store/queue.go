package store

import (
	"encoding/json"
	"math"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/digest"
	"lilygate/internal/policy/queue"
)

// ticket is a pending job's place in the queue, with enough of the job to pass it over.
type ticket struct {
	ID        digest.Digest `json:"id"`
	Source    string        `json:"source"`
	NotBefore time.Time     `json:"not_before,omitzero"`
	Lent      bool          `json:"lent,omitempty"`
}

// Next returns the first pending job that eligible accepts, or "" if there is
// none. eligible is given each one's source, and the end of its pause.
func (s *Store) Next(eligible func(id digest.Digest, source string, notBefore time.Time) bool) (next digest.Digest, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		cursor := queueBucket.in(tx).Cursor()
		for key, text := cursor.First(); key != nil; key, text = cursor.Next() {
			var t ticket
			if err := json.Unmarshal(text, &t); err != nil {
				return err
			}
			if eligible(t.ID, t.Source, t.NotBefore) {
				next = t.ID
				break
			}
		}
		return nil
	})
	return next, err
}

// Queue returns the first pending jobs, in the order of their turn.
func (s *Store) Queue(limit int) ([]queue.Entry, error) {
	return s.queued(limit, func(ticket) bool { return true })
}

// Lent returns the jobs that are out in the pool of workers.
func (s *Store) Lent() ([]queue.Entry, error) {
	return s.queued(math.MaxInt, func(t ticket) bool { return t.Lent })
}

func (s *Store) queued(limit int, wanted func(ticket) bool) (page []queue.Entry, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		cursor := queueBucket.in(tx).Cursor()
		for key, _ := cursor.First(); key != nil && len(page) < limit; key, _ = cursor.Next() {
			var t ticket
			if err := queueBucket.get(tx, key, &t); err != nil {
				return err
			} else if !wanted(t) {
				continue
			}
			j, err := getJob(tx, t.ID)
			if err != nil {
				return err
			}
			page = append(page, j.Entry)
		}
		return nil
	})
	return page, err
}

// Pending counts the pending jobs of each priority.
func (s *Store) Pending() (map[queue.Priority]int, error) {
	counts := map[queue.Priority]int{}
	return counts, s.view(func(tx *bolt.Tx) error {
		for _, priority := range queue.Priorities() {
			if count := pending(tx, priority); count > 0 {
				counts[priority] = count
			}
		}
		return nil
	})
}

// The counts are kept, since every page and status shows them.
func pendingKey(priority queue.Priority) []byte {
	return []byte("pending/" + priority)
}

func pending(tx *bolt.Tx, priority queue.Priority) int {
	count, _ := strconv.Atoi(string(metaBucket.in(tx).Get(pendingKey(priority))))
	return count
}

func addPending(tx *bolt.Tx, priority queue.Priority, change int) error {
	return metaBucket.put(tx, pendingKey(priority), pending(tx, priority)+change)
}
