package stamp

import (
	"regexp"
	"strconv"
	"strings"

	"lilygate/internal/debian/source"
)

// maxComponents is how many numbers of a version a stamp can spell.
const maxComponents = 4

var (
	dottedPattern = regexp.MustCompile(`^\d{1,9}(?:\.\d{1,9})*`)
	repackPattern = regexp.MustCompile(`[+~.](?:dfsg|ds|repack).*`)
)

// components returns the numbers with which a version starts, padded with zeros.
func components(version string) (numbers [maxComponents]uint64) {
	for i, part := range strings.Split(dottedPattern.FindString(source.WithoutEpoch(version)), ".") {
		if i < maxComponents {
			numbers[i], _ = strconv.ParseUint(part, 10, 64) // Zero, if the version starts with no number.
		}
	}
	return numbers
}

// spellings returns the ways to write a version as text, in a fixed order.
func spellings(version string) []string {
	upstream := source.WithoutEpoch(source.Upstream(version))
	all := []string{version, source.WithoutEpoch(version), upstream, repackPattern.ReplaceAllString(upstream, ""), dottedPattern.FindString(upstream)}
	var parts []string
	for _, number := range components(version) {
		if parts = append(parts, strconv.FormatUint(number, 10)); len(parts) > 1 {
			all = append(all, strings.Join(parts, "."), strings.Join(parts, "_"), strings.Join(parts, ","))
		}
	}
	return all
}

// isSpelt reports whether two values differ only in that one spells the older
// version where the other spells the newer, in the same way.
func (s step) isSpelt(older, newer string) bool {
	news := spellings(s.newer)
	for i, spelling := range spellings(s.older) {
		before, after, found := strings.Cut(older, spelling)
		if found && spelling != "" && newer == before+news[i]+after && !continuesNumber(before, after) {
			return true
		}
	}
	return false
}

var numberBefore, numberAfter = regexp.MustCompile(`\d\.?$`), regexp.MustCompile(`^\.?\d`)

func continuesNumber(before, after string) bool {
	return numberBefore.MatchString(before) || numberAfter.MatchString(after)
}

func (s step) isComponent(place int, older, newer string) bool {
	return isNumber(older, components(s.older)[place]) && isNumber(newer, components(s.newer)[place])
}

// isPacked reports whether two values are the versions packed into one number
// each: 2.9.14 as 20914, 3.40.1 as 3040001, or 1.2.13 as 0x12d0.
func (s step) isPacked(older, newer string) bool {
	olds, news := components(s.older), components(s.newer)
	for _, radix := range []uint64{10, 100, 1000, 1 << 4, 1 << 8} {
		oldSum, newSum := olds[0], news[0]
		for i := 1; i < maxComponents && olds[i] < radix && news[i] < radix; i++ {
			oldSum, newSum = oldSum*radix+olds[i], newSum*radix+news[i]
			if isNumber(older, oldSum) && isNumber(newer, newSum) {
				return true
			}
		}
	}
	return false
}

func isNumber(text string, want uint64) bool {
	digits, base := strings.TrimRight(strings.ToLower(text), "ul"), 10
	if hex, found := strings.CutPrefix(digits, "0x"); found {
		digits, base = hex, 16
	}
	number, err := strconv.ParseUint(digits, base, 64)
	return err == nil && number == want
}
