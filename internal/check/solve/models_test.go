package solve_test

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lilygate/internal/check/solve"
	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
)

// A model is a program in Go with up to so many tests, on a line each. The spot after them is its payload.
const modelTests = 4

// machine runs a model as a probe does a program.
type machine struct {
	watch trace.Watch
	path  trace.Path
	spent map[int]bool
	// state is the model's own, for one run.
	state int
}

func lineOf(spot int) change.Line { return change.Line{File: "model.c", Number: spot + 1} }

func (m *machine) reach(spot int) {
	if !m.spent[spot] {
		m.spent[spot], m.path.Spots, m.path.Lines = true, append(m.path.Spots, spot), append(m.path.Lines, lineOf(spot))
	}
}

func (m *machine) compare(spot int, c trace.Comparison) bool {
	if m.reach(spot); spot == m.watch.Spot && m.path.Visits < m.watch.Visits {
		m.path.Visits, m.path.Comparisons = m.path.Visits+1, append(m.path.Comparisons, c)
	}
	return c.A == c.B
}

func (m *machine) text(spot int, got []byte, wanted string) bool {
	return m.compare(spot, trace.Comparison{Kind: trace.String, A: string(got), B: wanted})
}

func (m *machine) number(spot int, got, wanted uint32) bool {
	return m.compare(spot, trace.Comparison{A: string(le.AppendUint32(nil, got)), B: string(le.AppendUint32(nil, wanted))})
}

func (m *machine) fireIf(opened bool) {
	if opened {
		m.reach(modelTests)
	}
}

var be, le = binary.BigEndian, binary.LittleEndian

// format is a container. Its reader gives no record of an input that has any fault.
type format struct {
	write func(records ...record) []byte
	read  func(input []byte) []record
}

type record struct {
	kind byte
	data []byte
}

// strict makes a reader of a lax one, by asking the writer.
func strict(write func(...record) []byte, lax func([]byte) []record) format {
	return format{write, func(input []byte) []record {
		if records := lax(input); bytes.Equal(write(records...), input) {
			return records
		}
		return nil
	}}
}

// framed reads records that follow a preamble. head returns one's kind, where its data starts, and its length.
func framed(preamble, trailer int, head func(rest []byte) (kind byte, from, size int)) func([]byte) []record {
	return func(input []byte) (records []record) {
		for at := preamble; at < len(input); {
			kind, from, size := head(append(slices.Clone(input[at:min(len(input), at+16)]), make([]byte, 16)...))
			if size < 0 || at+from+size+trailer > len(input) {
				break
			}
			records, at = append(records, record{kind, input[at+from : at+from+size]}), at+from+size+trailer
		}
		return records
	}
}

var formats = map[string]format{
	"chunks with a CRC each": strict(func(records ...record) []byte {
		out := []byte("\x8aMODEL\r\n")
		for _, r := range records {
			body := append([]byte{'r', 'e', 'c', r.kind}, r.data...)
			out = be.AppendUint32(append(be.AppendUint32(out, uint32(len(r.data))), body...), crc32.ChecksumIEEE(body))
		}
		return out
	}, framed(8, 4, func(rest []byte) (byte, int, int) { return rest[7], 8, int(be.Uint32(rest)) })),

	"a total length, and a sum of all": strict(func(records ...record) []byte {
		var body []byte
		for _, r := range records {
			body = append(le.AppendUint16(append(body, r.kind), uint16(len(r.data))), r.data...)
		}
		out := append(le.AppendUint32([]byte("BOX1"), uint32(len(body))), body...)
		return le.AppendUint32(out, crc32.Checksum(out, crc32.MakeTable(crc32.Castagnoli)))
	}, func(input []byte) []record {
		return framed(8, 0, func(rest []byte) (byte, int, int) { return rest[0], 3, int(le.Uint16(rest[1:])) })(input[:max(0, len(input)-4)])
	}),

	"bytes for lengths and sums": strict(func(records ...record) []byte {
		out := []byte("TL")
		for _, r := range records {
			sum := r.kind + byte(len(r.data))
			for _, b := range r.data {
				sum += b
			}
			out = append(append(append(out, r.kind, byte(len(r.data))), r.data...), -sum)
		}
		return out
	}, framed(2, 1, func(rest []byte) (byte, int, int) { return rest[0], 2, int(rest[1]) })),

	"lengths in digits": strict(func(records ...record) (out []byte) {
		for _, r := range records {
			out = fmt.Appendf(append(out, r.kind), "%d:%s\n", len(r.data), r.data)
		}
		return out
	}, framed(0, 1, func(rest []byte) (byte, int, int) {
		digits, _, _ := strings.Cut(string(rest[1:]), ":")
		size, _ := strconv.ParseInt(digits, 10, 24)
		return rest[0], len(digits) + 2, int(size)
	})),
}

// triggers are called for each record.
var triggers = map[string]func(m *machine, r record){
	"a longer key": func(m *machine, r record) { m.fireIf(r.kind == 'n' && m.text(0, r.data, "a key that is long")) },
	"a kind, a length and a key": func(m *machine, r record) {
		m.fireIf(m.number(0, uint32(r.kind), 'Z') && m.number(1, uint32(len(r.data)), 41) && m.text(2, r.data[30:36], "sesame"))
	},
	"three fields with no branch between": func(m *machine, r record) {
		if r.kind == 'h' && len(r.data) == 12 {
			a, b, c := m.number(0, be.Uint32(r.data), 0x1badcafe), m.number(1, le.Uint32(r.data[4:]), 77777), m.number(2, uint32(r.data[11]), 9)
			m.fireIf(a && b && c)
		}
	},
	"a value after another": func(m *machine, r record) {
		if r.kind == 'n' && m.text(0, r.data, "knock") {
			m.state = 1
		} else {
			m.fireIf(r.kind == 'n' && m.state == 1 && m.text(1, r.data, "enter"))
		}
	},
	"bits from several places": func(m *machine, r record) {
		if r.kind == 'h' && len(r.data) == 12 {
			m.fireIf(m.number(0, uint32(r.data[9]&0x7f)<<19|uint32(r.data[2]^0x5a)<<11|uint32(be.Uint16(r.data[5:])>>5), 0x2b7e151))
		}
	},
	"a product": func(m *machine, r record) {
		m.fireIf(r.kind == 'h' && len(r.data) == 12 && m.number(0, le.Uint32(r.data[4:])*0x9e3779b1+12345, 0x51f15eed))
	},
	"a CRC": func(m *machine, r record) {
		m.fireIf(r.kind == 'n' && m.number(0, crc32.ChecksumIEEE(r.data), 0x600dc0de))
	},
	"late in a busy function": func(m *machine, r record) {
		for i := 0; i < 1500 && r.kind == 'h'; i++ {
			m.text(0, strconv.AppendInt([]byte("$"), int64(i), 10), "unmasked")
		}
		m.fireIf(r.kind == 'n' && m.text(0, r.data, "unmasked"))
	},
	"a key under a sum of its own": func(m *machine, r record) {
		if r.kind != 'h' || len(r.data) != 12 || !m.number(0, uint32(r.data[0]), 'k') {
			return
		}
		var sum uint32
		for _, b := range r.data[1:9] {
			sum = sum*31 + uint32(b)
		}
		m.fireIf(m.number(1, uint32(r.data[9]), 'a'+sum%26) && m.number(2, uint32(r.data[10]), 'a'+sum/26%26) && m.text(3, r.data[1:9], "nenuphar"))
	},
	"a record that the seed lacks": func(m *machine, r record) { m.fireIf(r.kind == 'q' && m.text(0, r.data, "rare")) },
}

var ordinary = []record{{'h', []byte{0, 0, 0, 8, 0, 0, 0, 0, 0, 0, 0, 1}}, {'n', []byte("lily")}, {'d', []byte("of the field")}, {'e', []byte("end")}}

// solveModel returns the runs that it took to set a model off, and fails if that takes too many.
func solveModel(t *testing.T, model func(*machine, []byte), seed []byte, samples ...[]byte) (runs int) {
	t.Helper()
	const most = 30_000
	spots, code := make([]objfile.Spot, modelTests+1), make([]change.Line, modelTests+1)
	for i := range spots {
		code[i] = lineOf(i)
		spots[i] = objfile.Spot{Line: code[i], Test: []byte{0}, Magic: true}
	}
	spots[modelTests] = objfile.Spot{Line: code[modelTests], Call: "fopen", Guards: []int{3, 2, 1, 0}}
	spent := map[int]bool{}
	probe := func(inputs [][]byte, watch trace.Watch) (paths []trace.Path, _ error) {
		for _, input := range inputs {
			m := &machine{watch: watch, spent: spent}
			model(m, input)
			paths, runs = append(paths, m.path), runs+1
		}
		return paths, nil
	}
	a := solve.New(nil, code, spots, 4)
	a.Concentrate()
	first, _ := probe([][]byte{seed}, trace.Watch{})
	a.Know(seed, first[0])
	a.Offer(append([][]byte{seed}, samples...), nil)
	for !spent[modelTests] {
		_, worked, err := a.Step(probe, false)
		require.NoError(t, err)
		require.True(t, worked && runs < most, "still shut after %d runs", runs)
	}
	return runs
}

func TestOpensLocksInContainers(t *testing.T) {
	for formatName, f := range formats {
		for triggerName, trigger := range triggers {
			if formatName == "lengths in digits" && triggerName == "a record that the seed lacks" {
				continue // Records in text are the fuzzer's to splice.
			}
			t.Run(formatName+"/"+triggerName, func(t *testing.T) {
				sample := f.write(record{'x', []byte("other")}, record{'q', []byte("quaint")}, ordinary[2], ordinary[3])
				t.Log(solveModel(t, func(m *machine, input []byte) {
					for _, r := range f.read(input) {
						trigger(m, r)
					}
				}, f.write(ordinary...), sample), "runs")
			})
		}
	}
}

func TestOpensALockInDeflatedData(t *testing.T) {
	f := formats["chunks with a CRC each"]
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write([]byte(strings.Repeat("lilies, ", 40) + "name=lily"))
	require.NoError(t, w.Close())
	solveModel(t, func(m *machine, input []byte) {
		for _, r := range f.read(input) {
			if z, err := zlib.NewReader(bytes.NewReader(r.data)); err == nil {
				plain, err := io.ReadAll(z)
				_, name, _ := bytes.Cut(plain, []byte("="))
				m.fireIf(err == nil && m.text(0, name, "a much longer name"))
			}
		}
	}, f.write(ordinary[0], record{'z', packed.Bytes()}, ordinary[3]))
}

func TestOpensALockBehindANarrowSum(t *testing.T) {
	sum := func(data []byte) (sum byte) {
		for _, b := range data {
			sum ^= b
		}
		return sum
	}
	seed := []byte("$$some words")
	solveModel(t, func(m *machine, input []byte) {
		m.fireIf(len(input) > 7 && sum(input[2:]) == 0 && m.text(0, input[7:len(input)-1], "a secret"))
	}, append(seed, sum(seed[2:])))
}

func TestOpensALockInAnEncodedField(t *testing.T) {
	runs := solveModel(t, func(m *machine, input []byte) {
		_, field, _ := strings.Cut(string(input), "Basic ")
		plain, err := base64.StdEncoding.DecodeString(strings.TrimSpace(field))
		m.fireIf(err == nil && m.text(0, plain, "a name that is far longer:x"))
	}, []byte("Authorization: Basic bWVtYmVyOmxpbHk=\r\n"))
	require.Less(t, runs, 200, "it is decoded, and not climbed through")
}

// Each call compares a byte at a time with a key that it computes, and the input is given to few of them.
func TestOpensALoopInABusyFunction(t *testing.T) {
	solveModel(t, func(m *machine, input []byte) {
		names := slices.Repeat([]string{"builtin", "table", "index"}, 200)
		for _, name := range append(names, strings.Split(string(input), ",")...) {
			same, state := 0, uint32(7)
			for name += "\x00"; same < 8; same++ {
				if state = state*1664525 + 1013904223; !m.number(0, uint32(name[same]), 'a'+state>>16%26) {
					break
				}
			}
			m.fireIf(same == 8)
		}
	}, []byte("consider,the,lilies"))
}
