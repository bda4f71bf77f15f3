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
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
)

// A stored listing is three lines: "STATUS VERDICT", the words to search in
// lower case, and JSON. A query decodes only what it returns.
func putListing(tx *bolt.Tx, key []byte, l review.Listing) error {
	words := []string{l.ID, l.Source, l.OldVersion, l.NewVersion, l.Suite}
	if !l.Verdict.Passed() {
		words = slices.Concat(words, []string{"like:" + l.Likeness, l.Reason}, l.Sentences, searchable(tx, key))
	}
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	text = fmt.Appendf(nil, "%s %s\n%s\n%s", l.Status, l.Verdict, strings.ToLower(report.OneLine(strings.Join(words, " "))), text)
	if l.Status == review.Open {
		err = openBucket.in(tx).Put(openKey(l, key), fmt.Appendf(nil, "%s/%s %s", l.Source, l.Release, l.Likeness))
	} else {
		err = openBucket.in(tx).Delete(openKey(l, key))
	}
	return errors.Join(err, listingsBucket.in(tx).Put(key, text))
}

// searchable returns the names in a stored report's findings that their sentences may lack.
func searchable(tx *bolt.Tx, key []byte) (names []string) {
	var r report.Report
	_ = reportsBucket.get(tx, key, &r) // A check of the database tells of a report that cannot be read.
	for _, f := range r.Findings {
		names = append(names, f.Names()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// listAgain makes the listing of each report that did not pass anew, with the status that it has.
func listAgain(tx *bolt.Tx) error {
	return reportsBucket.in(tx).ForEach(func(key, _ []byte) error {
		was, err := getListing(tx, key)
		if err != nil || was.Verdict.Passed() {
			return err
		}
		r, err := getReport(tx, key)
		if err != nil {
			return err
		}
		l := review.List(r)
		l.Status = was.Status
		return putListing(tx, bytes.Clone(key), l)
	})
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
		return page, review.Invalid.Refuse("%.40q is not a next value from any page; start from the first page", q.After)
	}
	walk, matches := newestFirst, matcher(q)
	if q.Status == review.Open {
		walk = gravestFirst
	}
	err = s.view(func(tx *bolt.Tx) error {
		var last []byte
		open := readOpen(tx, matches)
		for place, text := range walk(tx, after) {
			if !matches(text) || q.ByRelease && q.Status == review.Open && !open.stands[string(place)] {
				continue
			}
			if len(page.Reports) == q.Limit {
				page.Next = hex.EncodeToString(last)
				break
			}
			l, err := currentListing(tx, place[len(place)-sequenceSize:])
			if err != nil {
				return err
			}
			if l.Status == review.Open {
				l.Alike = len(open.alike[l.Likeness])
			}
			page.Reports, last = append(page.Reports, l), place
		}
		return nil
	})
	return page, err
}

// currentListing returns one as the decisions on its findings leave it.
func currentListing(tx *bolt.Tx, key []byte) (review.Listing, error) {
	l, err := getListing(tx, key)
	if err != nil || l.Findings == 0 {
		return l, err
	}
	d, err := getDossier(tx, l.Source)
	l.Follow(d.Answers(l.ID, time.Now()))
	return l, err
}

// Listings returns those of some reports, by their whole ids. One that has expired is left out.
func (s *Store) Listings(ids []string) (found map[string]review.Listing, err error) {
	found = map[string]review.Listing{}
	return found, s.view(func(tx *bolt.Tx) error {
		for _, id := range ids {
			if key := reportIDsBucket.in(tx).Get([]byte(id)); key != nil {
				if found[id], err = currentListing(tx, key); err != nil {
					return err
				}
			}
		}
		return nil
	})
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

// openReports is the open ones, by release.
type openReports struct {
	// stands has the place of the report that stands for each release.
	stands map[string]bool
	// alike has the releases of each likeness.
	alike map[string]map[string]bool
}

// readOpen lets only a report that matches stand for its release.
func readOpen(tx *bolt.Tx, matches func(stored []byte) bool) openReports {
	open, chosen := openReports{stands: map[string]bool{}, alike: map[string]map[string]bool{}}, map[string][]byte{}
	_ = openBucket.in(tx).ForEach(func(place, value []byte) error {
		release, likeness, _ := strings.Cut(string(value), " ")
		if likeness != "" {
			if open.alike[likeness] == nil {
				open.alike[likeness] = map[string]bool{}
			}
			open.alike[likeness][release] = true
		}
		// The suspicious come first, and of each rank the latest last.
		if other := chosen[release]; (other == nil || other[0] == place[0]) && matches(listingsBucket.in(tx).Get(place[1:])) {
			chosen[release] = place
		}
		return nil
	})
	for _, place := range chosen {
		open.stands[string(place)] = true
	}
	return open
}

func anyListing([]byte) bool { return true }

// NextOpen returns the report that follows one in the queue, which goes round. It is "" if no other release needs a decision.
func (s *Store) NextOpen(id string) (next string, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		_, key, err := reportIDsBucket.only(tx, id)
		if err != nil {
			return err
		}
		from, err := getListing(tx, key)
		if err != nil {
			return err
		}
		open := readOpen(tx, anyListing)
		for _, after := range [][]byte{openKey(from, key), nil} {
			for place := range gravestFirst(tx, after) {
				if l, err := getListing(tx, place[1:]); err != nil || open.stands[string(place)] && l.Release != from.Release {
					next = l.ID
					return err
				}
			}
		}
		return nil
	})
	return next, err
}

// CountOpen counts the releases that need a decision.
func (s *Store) CountOpen() (count int, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		count = len(readOpen(tx, anyListing).stands)
		return nil
	})
	return count, err
}
