package recipe

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"

	"lilygate/internal/tomlfile"
)

const (
	// MaxTokens is the most tokens in a dictionary.
	MaxTokens = 20_000
	// MaxTokenSize is the longest token that AFL++ takes, in bytes.
	MaxTokenSize = 128
)

// entry matches an optional label, with AFL++'s optional level, and a token.
// The token runs to the line's last quote, as it does for both fuzzers.
var entry = regexp.MustCompile(`^(?:[\w.-]*(?:@\d+)?\s*=\s*)?"(.*)"$`)

// trailingComment finds a comment that ends in a quote, which would otherwise
// pass for a part of the token.
var trailingComment = regexp.MustCompile(`[^\\]"\s+#`)

// ParseDictionary decodes a dictionary in the syntax of AFL++ and libFuzzer.
// A token that is repeated is kept once.
func ParseDictionary(data []byte) ([][]byte, error) {
	text, err := tomlfile.Text(data)
	if err != nil {
		return nil, err
	}
	var tokens [][]byte
	seen := map[string]bool{}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		line = bytes.TrimSpace(line)
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		token, err := parseEntry(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		if seen[string(token)] {
			continue
		}
		if len(tokens) == MaxTokens {
			return nil, fmt.Errorf("line %d: more than the limit of %d tokens; remove some", number, MaxTokens)
		}
		seen[string(token)] = true
		tokens = append(tokens, token)
	}
	return tokens, nil
}

func parseEntry(line []byte) ([]byte, error) {
	match := entry.FindSubmatch(line)
	if match == nil || trailingComment.Match(match[1]) {
		return nil, fmt.Errorf(`%#.60q is not an entry; write "token" or name="token", and comments on lines of their own`, line)
	}
	token, err := unescape(match[1])
	switch {
	case err != nil:
		return nil, err
	case len(token) == 0:
		return nil, errors.New("the token is empty; remove the line")
	case len(token) > MaxTokenSize:
		return nil, fmt.Errorf("the token has %d bytes, over the limit of %d; make it a seed instead", len(token), MaxTokenSize)
	}
	return token, nil
}

func unescape(quoted []byte) ([]byte, error) {
	var token []byte
	for {
		plain, rest, escaped := bytes.Cut(quoted, []byte(`\`))
		token = append(token, plain...)
		if !escaped {
			return token, nil
		}
		if len(rest) > 0 && (rest[0] == '\\' || rest[0] == '"') {
			token, quoted = append(token, rest[0]), rest[1:]
			continue
		}
		if len(rest) >= 3 && (rest[0] == 'x' || rest[0] == 'X') {
			if longer, err := hex.AppendDecode(token, rest[1:3]); err == nil {
				token, quoted = longer, rest[3:]
				continue
			}
		}
		return nil, fmt.Errorf(`bad escape %#.4q; only \\, \" and \xNN exist, so a line feed is \x0a`, `\`+string(rest))
	}
}

// FormatDictionary writes tokens of any bytes in the syntax of AFL++. It
// leaves out those that AFL++ refuses: empty, or longer than MaxTokenSize.
func FormatDictionary(tokens [][]byte) []byte {
	var out []byte
	for _, token := range tokens {
		if len(token) == 0 || len(token) > MaxTokenSize {
			continue
		}
		out = append(out, '"')
		for _, b := range token {
			if b < ' ' || b > '~' || b == '"' || b == '\\' {
				out = fmt.Appendf(out, `\x%02x`, b)
			} else {
				out = append(out, b)
			}
		}
		out = append(out, "\"\n"...)
	}
	return out
}
