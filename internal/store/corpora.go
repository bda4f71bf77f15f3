package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/corpus"
	"lilygate/internal/digest"
)

// A corpus is the bucket corpora/SOURCE-DIGEST/TARGET. It holds a header under
// headerKey, and each input under its index.
var headerKey = []byte("header")

type corpusHeader struct {
	Fuzzed  time.Duration `json:"fuzzed"`
	Harness digest.Digest `json:"harness"`
	Build   digest.Digest `json:"build,omitempty"`
	// Accepted is false until the release that grew the corpus is trusted.
	Accepted bool `json:"accepted"`
	// Profiles holds each distinct profile, and Entries the one that each input has.
	Profiles []string `json:"profiles"`
	Entries  []int    `json:"entries"`
}

func entryKey(index int) []byte {
	return binary.BigEndian.AppendUint32(nil, uint32(index))
}

// Corpora returns the accepted corpora of a source package.
func (s *Store) Corpora(source digest.Digest) (corpus.Set, error) {
	set := corpus.Set{}
	return set, s.view(func(tx *bolt.Tx) error {
		targets := corporaBucket.in(tx).Bucket([]byte(source))
		if targets == nil {
			return nil
		}
		return targets.ForEachBucket(func(target []byte) error {
			header, c, err := readCorpus(targets.Bucket(target))
			if err != nil {
				return fmt.Errorf("corpus %s/%s: %w", source.Short(), target, err)
			}
			if header.Accepted {
				set[string(target)] = c
			}
			return nil
		})
	})
}

func readHeader(b *bolt.Bucket) (header corpusHeader, err error) {
	return header, json.Unmarshal(b.Get(headerKey), &header)
}

func readCorpus(b *bolt.Bucket) (corpusHeader, corpus.Corpus, error) {
	header, err := readHeader(b)
	c := corpus.Corpus{Fuzzed: header.Fuzzed, Harness: header.Harness, Build: header.Build}
	for i, profile := range header.Entries {
		input := b.Get(entryKey(i))
		if input == nil || profile < 0 || profile >= len(header.Profiles) {
			return header, c, fmt.Errorf("input %d is missing", i)
		}
		c.Entries = append(c.Entries, corpus.Entry{Input: bytes.Clone(input), Profile: strings.Fields(header.Profiles[profile])})
	}
	return header, c, err
}

func putCorpora(tx *bolt.Tx, source digest.Digest, set corpus.Set, accepted bool) error {
	for target, c := range set {
		targets, err := corporaBucket.in(tx).CreateBucketIfNotExists([]byte(source))
		if err != nil {
			return err
		}
		if err := putCorpus(targets, []byte(target), c, accepted); err != nil {
			return err
		}
	}
	return nil
}

// putCorpus keeps the better of c and what is there: an accepted corpus before
// one that is not, and then the one that was fuzzed for longer.
func putCorpus(targets *bolt.Bucket, target []byte, c corpus.Corpus, accepted bool) error {
	if existing := targets.Bucket(target); existing != nil {
		old, err := readHeader(existing)
		if err == nil && old.Accepted && (!accepted || old.Harness == c.Harness && old.Fuzzed > c.Fuzzed) {
			return nil
		}
		if err := targets.DeleteBucket(target); err != nil {
			return err
		}
	}
	b, err := targets.CreateBucket(target)
	if err != nil {
		return err
	}
	b.FillPercent = 1 // It is written once, in order.
	header := corpusHeader{Fuzzed: c.Fuzzed, Harness: c.Harness, Build: c.Build, Accepted: accepted}
	numbers := map[string]int{}
	for i, entry := range c.Entries {
		profile := strings.Join(entry.Profile, " ")
		if _, known := numbers[profile]; !known {
			numbers[profile], header.Profiles = len(header.Profiles), append(header.Profiles, profile)
		}
		header.Entries = append(header.Entries, numbers[profile])
		if err := b.Put(entryKey(i), append([]byte{}, entry.Input...)); err != nil {
			return err
		}
	}
	text, err := json.Marshal(header)
	if err != nil {
		return err
	}
	return b.Put(headerKey, text)
}
