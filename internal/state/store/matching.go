package store

import (
	"iter"
	"slices"
	"time"

	"lilygate/internal/policy/review"
)

// Matching yields the reports that a query finds, oldest first. Its limit, if it has one, keeps those of the first pages.
func (s *Store) Matching(q review.Query) (iter.Seq2[review.Record, error], error) {
	var found []review.Listing
	most := q.Limit
	if most < 0 {
		return nil, review.Invalid.Refuse("the limit must not be negative")
	}
	for q.Limit = review.MaxLimit; most == 0 || len(found) < most; {
		page, err := s.List(q)
		if err != nil {
			return nil, err
		}
		found, q.After = append(found, page.Reports...), page.Next
		if page.Next == "" {
			break
		}
	}
	if most > 0 {
		found = found[:min(most, len(found))]
	}
	slices.SortStableFunc(found, func(a, b review.Listing) int { return a.Finished.Compare(b.Finished) })
	return func(yield func(review.Record, error) bool) {
		for _, l := range found {
			r, dossier, err := s.Report(l.ID)
			if err != nil {
				yield(review.Record{}, err)
				return
			}
			if !yield(dossier.Record(r, time.Now()), nil) {
				return
			}
		}
	}, nil
}
