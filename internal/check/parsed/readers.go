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
)

var readers = []lang.Reader{
	python.Reader, rust.Reader, perl.Reader, golang.Reader, ruby.Reader, javascript.Reader, php.Reader,
}

func readerOf(language lang.Language) (lang.Reader, bool) {
	if i := slices.IndexFunc(readers, func(r lang.Reader) bool { return r.Language == language }); i >= 0 {
		return readers[i], true
	}
	return lang.Reader{}, false
}

// Reads reports whether there is a parser for a language.
func Reads(language lang.Language) bool {
	_, known := readerOf(language)
	return known
}
