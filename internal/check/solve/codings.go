package solve

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"regexp"
	"strings"
)

// coding is a way in which text carries other bytes.
type coding struct {
	field  *regexp.Regexp
	decode func(string) ([]byte, error)
	encode func([]byte) string
}

var codings = []coding{
	{regexp.MustCompile(`[A-Za-z0-9+/]{6,}={0,2}`), func(text string) ([]byte, error) {
		return base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	}, base64.StdEncoding.EncodeToString},
	{regexp.MustCompile(`([0-9A-Fa-f]{2}){2,}`), hex.DecodeString, hex.EncodeToString},
	{regexp.MustCompile(`[\w%.+-]{2,}`), func(text string) ([]byte, error) {
		plain, err := url.QueryUnescape(text)
		return []byte(plain), err
	}, func(plain []byte) string { return url.PathEscape(string(plain)) }},
}

// recodings makes the exchanges inside each field that decodes to something which the test got.
func recodings(l *lock, at *attempt) (edits []edit) {
	const telling = 2
	all := at.swaps(l)
	for _, c := range codings {
		for _, field := range c.field.FindAllIndex(at.input, 4*maxPlaces) {
			plain, err := c.decode(string(at.input[field[0]:field[1]]))
			for i := 0; i < len(all) && err == nil && len(edits) < maxRefits; i++ {
				places, length := occurrences(fold(plain), all[i].got)
				if length < telling {
					continue
				}
				for _, e := range []edit{{from: places[0], to: places[0] + length, with: all[i].wanted}, overwrite(places[0], all[i].wanted)} {
					if edited := e.raw(plain); c.encode(edited) != string(edited) {
						edits = append(edits, edit{from: field[0], to: field[1], with: c.encode(edited)})
					}
				}
			}
		}
	}
	return edits
}
