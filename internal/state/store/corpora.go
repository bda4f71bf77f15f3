package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/model/corpus"
	"lilygate/internal/policy/review"
)

// A corpus is the bucket corpora/SOURCE-DIGEST/TARGET. It holds a header under
// headerKey, and each input under its index. A target that no recipe defines is under foundKey.
var headerKey, foundKey = []byte("header"), []byte("found")

type corpusHeader struct {
	corpus.Label
	Harness digest.Digest `json:"harness"`
	Build   digest.Digest `json:"build,omitempty"`
	// Sum covers the inputs, since bbolt keeps no checksum of a value.
	Sum digest.Digest `json:"sum"`
	// Profiles holds each distinct profile, and Entries the one that each input has.
	Profiles []string `json:"profiles"`
	Entries  []int    `json:"entries"`
}

func entryKey(index int) []byte {
	return binary.BigEndian.AppendUint32(nil, uint32(index))
}

func sumOf(c corpus.Corpus) digest.Digest {
	hash := sha256.New()
	for _, entry := range c.Entries {
		hash.Write(entryKey(len(entry.Input)))
		hash.Write(entry.Input)
	}
	hash.Write(c.Target)
	return digest.Sum(hash)
}

type corpusVisitor func(source digest.Digest, target string, header corpusHeader, b *bolt.Bucket) error

func eachCorpus(tx *bolt.Tx, visit corpusVisitor) error {
	return corporaBucket.in(tx).ForEachBucket(func(source []byte) error { return eachCorpusOf(tx, digest.Digest(source), visit) })
}

func eachCorpusOf(tx *bolt.Tx, source digest.Digest, visit corpusVisitor) error {
	targets := corporaBucket.in(tx).Bucket([]byte(source))
	if targets == nil {
		return nil
	}
	return targets.ForEachBucket(func(target []byte) error {
		var header corpusHeader
		err := json.Unmarshal(targets.Bucket(target).Get(headerKey), &header)
		if err == nil {
			err = visit(source, string(target), header, targets.Bucket(target))
		}
		if err != nil {
			return fmt.Errorf("corpus %s of %s: %w", target, source.Short(), err)
		}
		return nil
	})
}

// Corpora returns the accepted corpora of a source package.
func (s *Store) Corpora(source digest.Digest) (corpus.Set, error) {
	set := corpus.Set{}
	return set, s.view(func(tx *bolt.Tx) error {
		return eachCorpusOf(tx, source, func(_ digest.Digest, target string, header corpusHeader, b *bolt.Bucket) (err error) {
			if header.Accepted {
				set[target], err = readCorpus(header, b)
			}
			return err
		})
	})
}

// Labels describes every stored corpus.
func (s *Store) Labels() (labels []corpus.Label, err error) {
	err = s.view(func(tx *bolt.Tx) error { return eachCorpus(tx, labelInto(&labels)) })
	return labels, err
}

// LabelsOf describes the corpora of some releases.
func (s *Store) LabelsOf(releases []digest.Digest) ([]corpus.Label, error) {
	labels := []corpus.Label{}
	err := s.view(func(tx *bolt.Tx) (err error) {
		for _, release := range releases {
			err = errors.Join(err, eachCorpusOf(tx, release, labelInto(&labels)))
		}
		return err
	})
	return labels, err
}

func labelInto(labels *[]corpus.Label) corpusVisitor {
	return func(_ digest.Digest, _ string, header corpusHeader, _ *bolt.Bucket) error {
		*labels = append(*labels, header.Label)
		return nil
	}
}

func readCorpus(header corpusHeader, b *bolt.Bucket) (corpus.Corpus, error) {
	c := corpus.Corpus{Fuzzed: header.Fuzzed, Harness: header.Harness, Build: header.Build, Target: bytes.Clone(b.Get(foundKey))}
	for i, profile := range header.Entries {
		if profile < 0 || profile >= len(header.Profiles) {
			return c, errChanged
		}
		c.Entries = append(c.Entries, corpus.Entry{Input: bytes.Clone(b.Get(entryKey(i))), Profile: strings.Fields(header.Profiles[profile])})
	}
	if sumOf(c) != header.Sum {
		return c, errChanged
	}
	return c, nil
}

// ErrDistrusted means that a release can have no accepted corpus.
var ErrDistrusted = errors.New("it is suspicious or rejected, so nothing inherits from it")

// PutCorpora stores accepted corpora of a trusted release.
func (s *Store) PutCorpora(pkg source.Package, set corpus.Set) error {
	return s.update(func(tx *bolt.Tx) error {
		if isDistrusted(tx, pkg) {
			return fmt.Errorf("%s: %w", pkg, ErrDistrusted)
		}
		return putCorpora(tx, pkg, set, true)
	})
}

func isDistrusted(tx *bolt.Tx, pkg source.Package) bool {
	return distrustedBucket.in(tx).Get(sourceKey(pkg.Name, pkg.Digest())) != nil
}

// putCorpora stores nothing of a rejected release, and accepts nothing of a
// suspicious one: a later campaign that finds nothing does not clear it.
func putCorpora(tx *bolt.Tx, pkg source.Package, set corpus.Set, accepted bool) error {
	if len(set) > 0 && isDistrusted(tx, pkg) {
		d, err := getDossier(tx, pkg.Name)
		if accepted = false; err != nil || d.Standing(pkg.Digest()) == review.Reject {
			return err
		}
	}
	for target, c := range set {
		targets, err := corporaBucket.in(tx).CreateBucketIfNotExists([]byte(pkg.Digest()))
		if err != nil {
			return err
		}
		label := corpus.Label{
			Source: pkg.Name, Version: pkg.Version, Digest: pkg.Digest(), Target: target,
			Inputs: len(c.Entries), Fuzzed: c.Fuzzed, Stored: time.Now().UTC(), Accepted: accepted,
		}
		if err := putCorpus(targets, label, c); err != nil {
			return err
		}
	}
	return nil
}

// putCorpus keeps the better of c and what is there: an accepted corpus before
// one that is not, and then the one that was fuzzed for longer.
func putCorpus(targets *bolt.Bucket, label corpus.Label, c corpus.Corpus) error {
	target := []byte(label.Target)
	if existing := targets.Bucket(target); existing != nil {
		var old corpusHeader
		if json.Unmarshal(existing.Get(headerKey), &old) == nil && old.Accepted && (!label.Accepted || old.Harness == c.Harness && old.Fuzzed > c.Fuzzed) {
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
	header := corpusHeader{Label: label, Harness: c.Harness, Build: c.Build, Sum: sumOf(c)}
	numbers := map[string]int{}
	for i, entry := range c.Entries {
		profile := strings.Join(entry.Profile, " ")
		if _, known := numbers[profile]; !known {
			numbers[profile] = len(header.Profiles)
			header.Profiles = append(header.Profiles, profile)
		}
		header.Entries = append(header.Entries, numbers[profile])
		if err := b.Put(entryKey(i), entry.Input); err != nil {
			return err
		}
	}
	if len(c.Target) > 0 {
		if err := b.Put(foundKey, c.Target); err != nil {
			return err
		}
	}
	return header.put(b)
}

func (h corpusHeader) put(b *bolt.Bucket) error {
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	return b.Put(headerKey, text)
}

// promoteCorpora lets the next campaign inherit a release's corpora.
func promoteCorpora(tx *bolt.Tx, release digest.Digest) error {
	return eachCorpusOf(tx, release, func(_ digest.Digest, _ string, header corpusHeader, b *bolt.Bucket) error {
		if header.Accepted {
			return nil
		}
		header.Accepted = true
		return header.put(b)
	})
}

func dropCorpora(tx *bolt.Tx, release digest.Digest) error {
	if corporaBucket.in(tx).Bucket([]byte(release)) == nil {
		return nil
	}
	return corporaBucket.in(tx).DeleteBucket([]byte(release))
}
