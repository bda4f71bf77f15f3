package store

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
)

// A stored listing is three lines: "STATUS VERDICT", the words to search in
// lower case, and JSON. A query decodes only what it returns.
func putListing(tx *bolt.Tx, key []byte, l review.Listing) error {
	words := []string{l.ID, l.Source, l.OldVersion, l.NewVersion, l.Suite}
	if l.Verdict == report.Suspicious || l.Verdict == report.Inconclusive {
		words = append(words, l.Reason)
	}
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	text = fmt.Appendf(nil, "%s %s\n%s\n%s", l.Status, l.Verdict, strings.ToLower(report.OneLine(strings.Join(words, " "))), text)
	if l.Status == review.Open {
		err = openBucket.in(tx).Put(openKey(l, key), nil)
	} else {
		err = openBucket.in(tx).Delete(openKey(l, key))
	}
	return errors.Join(err, listingsBucket.in(tx).Put(key, text))
}

func openKey(l review.Listing, key []byte) []byte {
	if l.Verdict == report.Suspicious {
		return slices.Concat([]byte{0}, key)
	}
	return slices.Concat([]byte{1}, key)
}

func getListing(tx *bolt.Tx, key []byte) (l review.Listing, err error) {
	text := listingsBucket.in(tx).Get(key)
	if text == nil {
		return l, ErrNotFound
	}
	err = listingsBucket.decode(key, text[bytes.LastIndexByte(text, '\n')+1:], &l)
	return l, err
}

// relist gives a report's listing its status, unless the report has expired.
func relist(tx *bolt.Tx, id string, status review.Status) error {
	key := bytes.Clone(reportIDsBucket.in(tx).Get([]byte(id)))
	if key == nil {
		return nil
	}
	l, err := getListing(tx, key)
	if err != nil {
		return fmt.Errorf("the listing of report %s: %w", id, err)
	}
	l.Status = status
	return putListing(tx, key, l)
}

func unlist(tx *bolt.Tx, key []byte) error {
	l, err := getListing(tx, key)
	return errors.Join(err, openBucket.in(tx).Delete(openKey(l, key)), listingsBucket.in(tx).Delete(key))
}

// List answers a query. A page costs the same however deep it lies.
func (s *Store) List(q review.Query) (review.Page, error) {
	page := review.Page{Reports: []review.Listing{}}
	if err := q.Check(); err != nil {
		return page, err
	}
	after, err := hex.DecodeString(q.After)
	if err != nil {
		return page, review.Invalid.Refuse("%.40q is not the next of any page; start from the first", q.After)
	}
	walk, matches := newestFirst, matcher(q)
	if q.Status == review.Open {
		walk = gravestFirst
	}
	err = s.view(func(tx *bolt.Tx) error {
		var last []byte
		for place, text := range walk(tx, after) {
			if !matches(text) {
				continue
			}
			if len(page.Reports) == q.Limit {
				page.Next = hex.EncodeToString(last)
				break
			}
			l, err := getListing(tx, place[len(place)-sequenceSize:])
			if err != nil {
				return err
			}
			page.Reports, last = append(page.Reports, l), place
		}
		return nil
	})
	return page, err
}

func matcher(q review.Query) func(stored []byte) bool {
	wanted := bytes.Fields([]byte(strings.ToLower(q.Search)))
	return func(stored []byte) bool {
		head, rest, _ := bytes.Cut(stored, []byte("\n"))
		words, _, _ := bytes.Cut(rest, []byte("\n"))
		status, verdict, _ := bytes.Cut(head, []byte(" "))
		return (q.Status == "" || string(status) == string(q.Status)) && (q.Verdict == "" || string(verdict) == string(q.Verdict)) &&
			!slices.ContainsFunc(wanted, func(word []byte) bool { return !bytes.Contains(words, word) })
	}
}

// newestFirst yields each stored listing that follows a place, with its own place.
func newestFirst(tx *bolt.Tx, after []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(place, stored []byte) bool) {
		cursor := listingsBucket.in(tx).Cursor()
		first := cursor.Last
		if found, _ := cursor.Seek(after); found != nil && len(after) > 0 {
			first = cursor.Prev
		}
		for key, text := first(); key != nil && yield(key, text); {
			key, text = cursor.Prev()
		}
	}
}

// gravestFirst does the same for the open ones.
func gravestFirst(tx *bolt.Tx, after []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(place, stored []byte) bool) {
		cursor := openBucket.in(tx).Cursor()
		key, _ := cursor.Seek(append(after, 0))
		for key != nil && yield(key, listingsBucket.in(tx).Get(key[1:])) {
			key, _ = cursor.Next()
		}
	}
}

// CountOpen counts the reports that need a decision.
func (s *Store) CountOpen() (count int, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		count = openBucket.in(tx).Stats().KeyN
		return nil
	})
	return count, err
}
