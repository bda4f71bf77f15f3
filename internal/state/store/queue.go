package store

import (
	"encoding/binary"
	"iter"
	"math"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/policy/queue"
)

// lanes holds the tickets of pending jobs, under keys that sort by their turn.
var lanes = []bucket{screensBucket, queueBucket}

func laneOf(e queue.Entry) bucket {
	if e.IsScreen() {
		return screensBucket
	}
	return queueBucket
}

// newPlace returns a job's key in its lane. Of two with the same turn, the one that came first goes first.
func newPlace(tx *bolt.Tx, e queue.Entry) ([]byte, error) {
	sequence, err := queueBucket.nextKey(tx)
	place := binary.BigEndian.AppendUint64([]byte{byte(e.Priority.Rank())}, uint64(max(0, e.Turn().UnixMicro())))
	return append(place, sequence...), err
}

// tickets yields those of some lanes, and ends at one that it cannot read, which it leaves in fault.
func tickets(tx *bolt.Tx, fault *error, lanes ...bucket) iter.Seq[queue.Ticket] {
	return func(yield func(queue.Ticket) bool) {
		for _, lane := range lanes {
			cursor := lane.in(tx).Cursor()
			for key, text := cursor.First(); key != nil && *fault == nil; key, text = cursor.Next() {
				t := queue.Ticket{Screen: lane == screensBucket, Priority: queue.Priorities()[key[0]]}
				if *fault = lane.decode(key, text, &t); *fault != nil || !yield(t) {
					return
				}
			}
		}
	}
}

// Next returns the job that pick chooses, which is not asked while the queue is paused.
func (s *Store) Next(pick func(queue.Lanes) queue.Ticket) (next queue.Ticket, err error) {
	err = s.view(func(tx *bolt.Tx) (err error) {
		if metaBucket.in(tx).Get(pauseKey) == nil {
			next = pick(queue.Lanes{Screens: tickets(tx, &err, screensBucket), Campaigns: tickets(tx, &err, queueBucket)})
		}
		return err
	})
	return next, err
}

var pauseKey = []byte("pause")

// Pause returns nil unless the queue is paused.
func (s *Store) Pause() (pause *queue.Pause, err error) {
	err = s.view(func(tx *bolt.Tx) error { return optional(metaBucket.get(tx, pauseKey, &pause)) })
	return pause, err
}

// PutPause pauses the queue, or with nil resumes it.
func (s *Store) PutPause(pause *queue.Pause) error {
	return s.update(func(tx *bolt.Tx) error {
		if pause == nil {
			return metaBucket.in(tx).Delete(pauseKey)
		}
		return metaBucket.put(tx, pauseKey, pause)
	})
}

// Queue returns the first pending jobs: the screens and then the campaigns, each in the order of their turn.
func (s *Store) Queue(limit int) ([]queue.Entry, error) {
	return s.queued(limit, func(queue.Ticket) bool { return true })
}

// Lent returns the jobs that are out in the pool of workers.
func (s *Store) Lent() ([]queue.Entry, error) {
	return s.queued(math.MaxInt, func(t queue.Ticket) bool { return t.Lent })
}

func (s *Store) queued(limit int, wanted func(queue.Ticket) bool) (page []queue.Entry, err error) {
	err = s.view(func(tx *bolt.Tx) (fault error) {
		for t := range tickets(tx, &fault, lanes...) {
			if len(page) == limit {
				break
			}
			if wanted(t) {
				j, err := getJob(tx, t.ID)
				if err != nil {
					return err
				}
				page = append(page, j.Entry)
			}
		}
		return fault
	})
	return page, err
}

// PendingScreens counts those of the pending jobs that are screens.
func (s *Store) PendingScreens() (count int, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		count = screensBucket.in(tx).Stats().KeyN
		return nil
	})
	return count, err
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
	return getCount(tx, pendingKey(priority))
}

func addPending(tx *bolt.Tx, priority queue.Priority, change int) error {
	return addCount(tx, pendingKey(priority), change)
}
