// Package ruby owns what is particular to Ruby.
package ruby

import (
	"embed"
	"regexp"

	"lilygate/internal/lang"
)

//go:embed load.rb call.rb lines.rb
var loadScripts embed.FS

// Loader requires features. The tests are those that autodep8 finds.
var Loader = lang.Loader{
	Language: "Ruby",
	Modules:  regexp.MustCompile(`\.(rb|gemspec)$|/(ruby|rubygems-integration)/.*\.so$`),
	Library:  regexp.MustCompile(`/(vendor_ruby|ruby/[\d.]+|gems/[^/]+/lib)/`),
	Package:  "ruby",
	Scripts:  loadScripts,
	Load:     []string{"/usr/bin/ruby", lang.LoaderDir + "/load.rb"},
	Call:     []string{"/usr/bin/ruby", lang.LoaderDir + "/call.rb"},
	Force:    [2]string{"((%s) && false)", "((%s) || true)"},
	Lines:    lang.Lines{Env: []string{"RUBYOPT=-r" + lang.LoaderDir + "/lines.rb"}},
}
