package store

import (
	"bytes"
	"slices"
	"strings"

	"lilygate/internal/policy/review"
)

// matcher returns the test of whether a stored listing answers a query.
func matcher(q review.Query) func(stored []byte) bool {
	wanted := bytes.Fields([]byte(strings.ToLower(q.Search)))
	return func(stored []byte) bool {
		head, rest, _ := bytes.Cut(stored, []byte("\n"))
		words, _, _ := bytes.Cut(rest, []byte("\n"))
		status, verdict, _ := bytes.Cut(head, []byte(" "))
		isAbsent := func(word []byte) bool { return !bytes.Contains(words, word) && !namesRelease(word, words) }
		return (q.Status == "" || string(status) == string(q.Status)) && (q.Verdict == "" || string(verdict) == string(q.Verdict)) &&
			!slices.ContainsFunc(wanted, isAbsent)
	}
}

// namesRelease reports whether a word is a listing's SOURCE=VERSION, SOURCE_VERSION or SOURCE/SUITE.
// The version may lack its epoch or its revision.
func namesRelease(word, words []byte) bool {
	const source, newVersion, suite = 1, 3, 4
	at := bytes.IndexAny(word, "=_/")
	if at <= 0 || !bytes.Contains(words, word[:at]) {
		return false
	}
	fields, asked := strings.SplitN(string(words), " ", suite+2), string(word[at+1:])
	if len(fields) <= newVersion || fields[source] != string(word[:at]) {
		return false
	}
	if word[at] == '/' {
		return len(fields) > suite && fields[suite] == asked
	}
	version := fields[newVersion]
	return slices.ContainsFunc([]string{version, version[strings.IndexByte(version, ':')+1:]}, func(v string) bool {
		return v == asked || strings.HasPrefix(v, asked+"-")
	})
}
