package parsed

import (
	"slices"

	"lilygate/internal/lang"
	"lilygate/internal/lang/golang"
	"lilygate/internal/lang/javascript"
	"lilygate/internal/lang/perl"
	"lilygate/internal/lang/php"
	"lilygate/internal/lang/python"
	"lilygate/internal/lang/ruby"
	"lilygate/internal/lang/rust"
	"lilygate/internal/lang/shell"
)

var readers = []lang.Reader{
	python.Reader, rust.Reader, perl.Reader, golang.Reader, ruby.Reader, javascript.Reader, php.Reader,
}

// outlined holds the languages that are screened in another way, and whose trees only serve to plan calls.
var outlined = []lang.Reader{shell.Reader}

func readerOf(language lang.Language) (lang.Reader, bool) {
	for _, r := range slices.Concat(readers, outlined) {
		if r.Language == language {
			return r, true
		}
	}
	return lang.Reader{}, false
}

// Reads reports whether a language is screened by its parser's trees.
func Reads(language lang.Language) bool {
	return slices.ContainsFunc(readers, func(r lang.Reader) bool { return r.Language == language })
}

// Parses reports whether [Compare] takes a language, if only to plan its calls.
func Parses(language lang.Language) bool {
	_, known := readerOf(language)
	return known
}
