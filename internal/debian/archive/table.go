package archive

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/libdeps"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
)

// Choice picks sources by name.
type Choice struct {
	matches func(source string) bool
	// only holds all that it matches, if those are known.
	only []string
}

// Matching chooses those that a function accepts.
func Matching(matches func(source string) bool) Choice {
	return Choice{matches: matches}
}

// Named chooses a few sources, which are much quicker to find.
func Named(names ...string) Choice {
	return Choice{matches: func(name string) bool { return slices.Contains(names, name) }, only: names}
}

var everySource = Matching(func(string) bool { return true })

// shards is how many parts a table has. Each holds all the binary packages of its sources.
const shards = 64

func shardOf(source string) int {
	return int(crc32.ChecksumIEEE([]byte(source)) % shards)
}

// eachListed visits the entries that some Packages indexes have of the chosen sources.
func (c *Client) eachListed(ctx context.Context, indexes []dists.Index, of Choice, visit func(string, Binary)) error {
	tables := make([][][]byte, len(indexes))
	var unpacking errgroup.Group
	unpacking.SetLimit(runtime.GOMAXPROCS(0))
	for i, index := range indexes {
		unpacking.Go(func() (err error) {
			tables[i], err = c.binaryTable(ctx, index)
			return err
		})
	}
	if err := unpacking.Wait(); err != nil {
		return err
	}
	var lines []byte
	for _, table := range tables {
		for shard, packed := range table {
			if of.only != nil && !slices.ContainsFunc(of.only, func(name string) bool { return shardOf(name) == shard }) {
				continue
			}
			var err error
			if lines, err = zstd.DecodeTo(lines[:0], packed); err != nil {
				return err
			}
			for line := range strings.Lines(string(lines)) {
				if from, rest, _ := strings.Cut(line, "\t"); of.matches(from) {
					visit(strings.Clone(from), parseBinary(strings.Clone(rest)))
				}
			}
		}
	}
	return nil
}

// binaryTable returns a line for each entry of a Packages index, in compressed shards. It is kept, since unpacking Debian's takes a second each.
func (c *Client) binaryTable(ctx context.Context, index dists.Index) (table [][]byte, _ error) {
	stored, err := c.blobs.Derived(digest.Key("binaries in shards", string(index.SHA256)), func() ([]byte, error) {
		table, stanzas := make([][]byte, shards), 0
		err := c.scanIndex(ctx, index, func(scanner *deb822.Scanner) error {
			stanzas++
			if stanzas > maxStanzas {
				return errTooManyStanzas
			}
			line := binaryLine(scanner)
			from, _, _ := strings.Cut(line, "\t")
			table[shardOf(from)] = append(table[shardOf(from)], line...)
			return nil
		})
		for i := range table {
			table[i] = zstd.EncodeTo(nil, table[i])
		}
		var stored bytes.Buffer
		err = errors.Join(err, gob.NewEncoder(&stored).Encode(table))
		return stored.Bytes(), err
	})
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(stored)).Decode(&table)
	}
	return table, err
}

// binaryLine gives an entry that does not parse a line too, with no sum, so that it is not passed over.
func binaryLine(scanner *deb822.Scanner) string {
	var fields []string
	if stanza, err := scanner.Stanza(); err == nil {
		name, version := libdeps.BuiltFrom(stanza)
		sum, _ := debSum(stanza)
		fields = []string{name, version, string(sum)}
		for _, field := range []string{"Package", "Version", "Architecture", "Size", "Filename"} {
			fields = append(fields, stanza.Get(field))
		}
	} else if from := append(scanner.Peek("Source"), scanner.Keys()...); len(from) > 0 {
		name, _, _ := strings.Cut(from[0], " ")
		fields = []string{name, ""}
	}
	for i := range fields {
		fields[i] = strings.Join(strings.Fields(fields[i]), " ")
	}
	return strings.Join(fields, "\t") + "\n"
}

func parseBinary(line string) (b Binary) {
	fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
	if len(fields) != 7 {
		return b
	}
	b.SourceVersion, b.Name, b.Version, b.Architecture = fields[0], fields[2], fields[3], fields[4]
	size, sizeErr := strconv.ParseUint(fields[5], 10, 62)
	file, fileErr := source.CleanPath(fields[6])
	if errors.Join(sizeErr, fileErr, dists.CheckWord("an architecture", b.Architecture)) == nil {
		b.SHA256, b.Size, b.file = digest.Digest(fields[1]), int64(size), file
		b.Udeb = path.Ext(file) == ".udeb"
	}
	return b
}
