package force

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
)

// shortestKey is the least text that is taken for a key. A short option is not one.
const shortestKey = 4

// wait is what one or several conditions wait for, before the documentation is asked.
type wait struct {
	kind report.Wait
	// value is for a person. spellings holds the ways in which a manual may have it, and literals those in which C may.
	value               string
	spellings, literals []string
	// guards holds the indexes of those that make it up.
	guards []int
	// static is the address of the variable that it tests, or zero.
	static uint64
}

var (
	// anyHost holds the names and ids that are no victim's.
	anyHost = []string{`"localhost"`, `"root"`, `"nobody"`, `"(none)"`, "1000", "65534"}
	// order is that in which a report prefers them.
	order = []report.Wait{
		report.ForHash, report.ForDate, report.ForHost, report.ForAssembled, report.ForCounter, report.ForChance,
		report.ForVariable, report.ForConstant, report.ForError, report.ForState,
	}
)

// waitsOf reads the guards of a run's turns, and returns the most telling first. Tests of a few bytes each
// that follow one another are one key.
func waitsOf(guards []trace.Guard) (waits []wait) {
	for i := 0; i < len(guards); i++ {
		g, indexes := guards[i], []int{i}
		for isPiece(guards[i]) && i+1 < len(guards) && isPiece(guards[i+1]) {
			i++
			g.Wanted = strings.TrimRight(g.Wanted, "\x00")
			g = g.And(guards[i])
			indexes = append(indexes, i)
		}
		w := waitOf(g)
		w.guards, w.static = indexes, g.Static
		waits = append(waits, w)
	}
	slices.SortStableFunc(waits, func(a, b wait) int { return slices.Index(order, a.kind) - slices.Index(order, b.kind) })
	return waits
}

func isPiece(g trace.Guard) bool {
	return !g.IsText && !g.IsBound && isPrintable(strings.TrimRight(g.Wanted, "\x00")) && g.Signs&^(trace.Assembled|trace.Host) == 0
}

func isPrintable(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return (r < ' ' || r > '~') && r != '\n' && r != '\t' })
}

func waitOf(g trace.Guard) wait {
	if len(g.Wanted) > 8 && !g.IsText { // A key may come with small numbers, such as its length.
		g.Wanted = slices.MaxFunc(strings.Split(g.Wanted, "\x00\x00"), func(a, b string) int { return len(a) - len(b) })
		g.Wanted = strings.TrimPrefix(g.Wanted, "\x00")
	}
	text := strings.TrimRight(g.Wanted, "\x00")
	number := binary.LittleEndian.Uint64([]byte(g.Wanted + "\x00\x00\x00\x00\x00\x00\x00\x00"))
	w, isKey := constant(g, text, number)
	const fewestCalls = 32
	switch {
	case g.Signs.Has(trace.Date):
		w.kind, w.value = report.ForDate, dateOf(g, w.value, number)
	case g.Signs.Has(trace.Chance):
		w.kind, w.value = report.ForChance, ""
	case g.Signs.Has(trace.Knock):
		w = wait{kind: report.ForConstant, value: "a certain sequence of inputs"}
	case g.Signs.Has(trace.Counter) && number >= fewestCalls:
		w.kind, w.value = report.ForCounter, strconv.FormatUint(number, 10)
	case g.Signs.Has(trace.Hash):
		w.kind = report.ForHash
		if !isKey {
			w.value = "" // It only says which of its tests was made.
		}
	case g.Signs.Has(trace.Host) && text != "" && text[0] != '/' && !slices.Contains(anyHost, w.value):
		w.kind = report.ForHost
	case g.Signs.Has(trace.Assembled) && g.Variable != "":
		w.kind, w.value = report.ForAssembled, "the variable "+g.Variable
	case g.Signs.Has(trace.Assembled) && isKey:
		w.kind = report.ForAssembled
	case g.Variable != "" && !capability.IsWellKnownVariable(g.Variable):
		w = wait{kind: report.ForVariable, value: g.Variable, spellings: []string{g.Variable}, literals: []string{strconv.Quote(g.Variable)}}
	case isKey:
		w.kind = report.ForConstant
	case g.Signs.Has(trace.Failure):
		w.kind = report.ForError
	default:
		w.kind = report.ForState
	}
	return w
}

// constant spells what a guard wants, and reports whether that is too much to come about by chance.
func constant(g trace.Guard, text string, number uint64) (w wait, isKey bool) {
	const fewestBits, largestPlain = 6, 1 << 20
	switch size := 8 * len(text); {
	case text == "":
		return w, false
	case isPrintable(text) && !g.IsBound && !g.Signs.Has(trace.Hash) && (g.IsText || len(text) > 1 && !g.Signs.Has(trace.Host) || len(text) >= shortestKey):
		word := bare(text)
		w = wait{value: strconv.Quote(text), spellings: []string{text, word, strings.ToLower(word), strings.ToUpper(word)}}
		w.literals = []string{w.value}
		return w, len(word) >= shortestKey
	case strings.Contains(text, "\x00\x00") && !g.IsText: // These are several small numbers.
		return w, false
	case len(text) > 8:
		return wait{value: fmt.Sprintf("%#x", text), spellings: []string{fmt.Sprintf("%x", text)}}, true
	case number < largestPlain:
		return wait{value: strconv.FormatUint(number, 10)}, false
	default:
		// A limit, a mask or a small negative number has few ones, or few zeros.
		ones := bits.OnesCount64(number)
		isRound := ones < fewestBits || size-ones < fewestBits || strings.HasSuffix(text, "\xff\xff") || number%10_000 == 0
		hex := fmt.Sprintf("%#x", number)
		decimal := strconv.FormatUint(number, 10)
		w = wait{value: hex, spellings: []string{hex, "0x" + strings.ToUpper(hex[2:]), decimal}, literals: []string{hex[2:], decimal}}
		return w, !isRound && !g.IsBound
	}
}

// bare is how a manual names an option, without its dashes, or a field, without its colon.
func bare(text string) string {
	return strings.Trim(text, "-=: \t\n")
}

// dateOf is empty for a number that is only a part of a date.
func dateOf(g trace.Guard, spelled string, number uint64) string {
	const year2001, year2286 = 1e9, 1e10
	switch {
	case g.IsText:
		return spelled
	case number > year2001 && number < year2286:
		return time.Unix(int64(number)+1, 0).UTC().Format(time.DateOnly)
	default:
		return ""
	}
}
