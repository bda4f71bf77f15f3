package shell

import (
	"path"
	"slices"
	"strings"

	"lilygate/internal/model/capability"
)

// A mark stands for text that is not known, and says where it comes from. Marks are letters to
// the parser, so they are still there when text is joined, split, or read as a script.
const (
	unknown = "\ue000"
	// reworked is a constant after a filter such as tr, or what comes out of a compressed file.
	reworked = "\ue001"
	decoded  = "\ue002"
	fetched  = "\ue003"
	marks    = unknown + reworked + decoded + fetched

	// gap parts the fields of a list, and quotes keeps an empty one from being dropped.
	gap    = "\ue004"
	quotes = "\ue005"
)

const (
	// maxValues is how many values are kept apart. Beyond it, those that tell of nothing become unknown.
	maxValues = 16
	// maxTelling is how many of the others are kept. Beyond it they count as reworked, as does a text beyond maxText.
	maxTelling = 256
	maxText    = 256 << 10
	// maxShown is the length at which a subject or an argument is cut.
	maxShown = 300
)

// values holds each text that something can be. It is never empty, and never changed in place.
type values []string

var (
	anything = values{unknown}
	nothing  = values{""}
)

func isKnown(text string) bool {
	return !strings.Contains(text, "\xee\x80") || !strings.ContainsAny(text, marks)
}

// originOf returns the most alarming mark in some texts, or "".
func originOf(texts ...string) string {
	for _, mark := range []string{fetched, decoded, reworked, unknown} {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, mark) }) {
			return mark
		}
	}
	return ""
}

var shower = strings.NewReplacer(unknown, Unknown, reworked, Unknown, decoded, Unknown, fetched, Unknown, gap, " ", quotes, "")

func show(text string) string {
	return shower.Replace(strings.ToValidUTF8(text[:min(len(text), maxShown)], ""))
}

func fields(list string) []string {
	split := strings.FieldsFunc(list, func(r rune) bool { return string(r) == gap })
	for i, field := range split {
		split[i] = strings.ReplaceAll(field, quotes, "")
	}
	return split
}

func listOf(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return quotes + strings.Join(items, gap+quotes)
}

var flattener = strings.NewReplacer(gap, " ", quotes, "")

func (v values) each(change func(string) string) values {
	changed := make(values, len(v))
	for i, text := range v {
		changed[i] = change(text)
	}
	return changed
}

// meter counts the work that is done on a script.
type meter struct {
	work    int
	telling map[string]bool
}

// either returns the values of all.
func (m *meter) either(all ...values) values {
	union := slices.Concat(all...)
	for i, text := range union {
		if m.work += len(text) + 16; len(text) > maxText {
			union[i] = max(originOf(text), reworked)
		}
	}
	slices.Sort(union)
	if union = slices.Compact(union); len(union) <= maxValues {
		return union
	}
	var kept values
	room, told := maxValues/2, map[string]bool{"": true}
	for _, text := range union {
		if words := m.tellingIn(text); !told[words] {
			kept, told[words] = append(kept, text), true
		} else if room--; room > 0 {
			kept = append(kept, text)
		}
	}
	if len(kept) > maxTelling {
		return append(kept[:maxTelling-1], max(originOf(kept...), reworked))
	}
	if len(kept) < len(union) {
		kept = append(kept, unknown)
	}
	return kept
}

// tellingIn returns the words of a value that may matter, so that a crowd of other values cannot hide it.
func (m *meter) tellingIn(text string) string {
	m.work += 4 * len(text)
	var words []string
	if origin := originOf(text); origin > unknown {
		words = append(words, origin)
	}
	for word := range strings.FieldsSeq(flattener.Replace(text)) {
		tells, met := m.telling[word]
		if !met {
			m.work += 16 * len(word)
			tells = isGraveCommand(path.Base(word)) ||
				strings.Contains(word, "/") && (capability.GrantsAccess(word) || capability.SecretIn(word) != "" || socket.MatchString(word))
			m.telling[word] = tells
		}
		if tells {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ")
}

// join returns each of a followed by each of b. Where those are too many, each value is still in one pair at least.
func (m *meter) join(a, b values) values {
	var joined values
	if len(a)*len(b) <= 4*maxValues {
		for _, first := range a {
			for _, second := range b {
				joined = append(joined, first+second)
			}
		}
	} else {
		for i := range max(len(a), len(b)) {
			joined = append(joined, a[i%len(a)]+b[i%len(b)])
		}
	}
	return m.either(joined)
}
