//go:build manual

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// With the tag "manual" this program is not lilygate: it writes the manual pages
// and shell completions, laid out as under /usr/share. See make manual.
func init() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: go run -tags manual ./cmd/lilygate CONFIGURATION.md DIR")
		os.Exit(statusUsage)
	}
	reference, share := os.Args[1], os.Args[2]
	if err := errors.Join(writeCommandPages(share), writeConfigPage(share, reference), writeCompletions(share)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(statusFailure)
	}
	os.Exit(0)
}

const manualName = "lilygate manual"

// markdownEscaper keeps help texts, which are plain, from being read as markup.
var markdownEscaper = strings.NewReplacer("*", `\*`, "<", `\<`, "_", `\_`)

// adaptHelp readies the help of a command, and of those under it, for printing.
func adaptHelp(command *cobra.Command) {
	command.Long = markdownEscaper.Replace(command.Long)
	// This default is the reader's machine's, not the builder's.
	if cores := command.Flags().Lookup("cores"); cores != nil {
		cores.DefValue = "all"
	}
	for _, child := range command.Commands() {
		adaptHelp(child)
	}
}

func writeCommandPages(share string) error {
	dir := filepath.Join(share, "man", "man1")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root := newRoot()
	root.DisableAutoGenTag = true
	root.Long += "\n\nThe configuration file is described in lilygate.toml(5)."
	adaptHelp(root)
	return doc.GenManTree(root, &doc.GenManHeader{Source: "lilygate " + version, Manual: manualName}, dir)
}

var (
	markdownTitle = regexp.MustCompile(`\A# .*\n`)
	markdownLink  = regexp.MustCompile(`\[([^\]]+)\]\([^)]+\)`)
	// markdownTable captures a table's heading row and its body.
	markdownTable = regexp.MustCompile(`(?m)^(\|.*)\n\|[-|: ]+\n((?:\|.*\n)+)`)
)

const configPage = `%% lilygate.toml 5 "" "lilygate %s" %q

# NAME

lilygate.toml - configuration of the lilygate daemon

# DESCRIPTION
%s
# FILES

/etc/lilygate/lilygate.toml

# SEE ALSO

**lilygate**(1), **lilygate-daemon**(1), and the pages in /usr/share/doc/lilygate
`

// writeConfigPage makes lilygate.toml(5) of the reference in docs, so that the
// two cannot drift apart.
func writeConfigPage(share, reference string) error {
	content, err := os.ReadFile(reference)
	if err != nil {
		return err
	}
	text := markdownTitle.ReplaceAllString(string(content), "")
	text = markdownLink.ReplaceAllString(text, "$1")
	text = markdownTable.ReplaceAllStringFunc(text, tableAsList)
	path := filepath.Join(share, "man", "man5", "lilygate.toml.5")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, md2man.Render(fmt.Appendf(nil, configPage, version, manualName, text)), 0o644)
}

// tableAsList turns each row into a definition, since a table of sentences does
// not fit a terminal. The last cell defines the first, which the others qualify.
func tableAsList(table string) string {
	cells := func(row string) []string { return strings.Split(strings.Trim(row, "| \n"), " | ") }
	parts := markdownTable.FindStringSubmatch(table)
	headings := cells(parts[1])
	var list strings.Builder
	for line := range strings.Lines(parts[2]) {
		row := cells(line)
		list.WriteString(row[0])
		for i := 1; i < min(len(row), len(headings))-1; i++ {
			fmt.Fprintf(&list, " (%s: %s)", headings[i], row[i])
		}
		fmt.Fprintf(&list, "\n: %s\n\n", row[len(row)-1])
	}
	return list.String()
}

func writeCompletions(share string) error {
	root := newRoot()
	for name, write := range map[string]func(path string) error{
		"bash-completion/completions/lilygate":    func(path string) error { return root.GenBashCompletionFileV2(path, true) },
		"fish/vendor_completions.d/lilygate.fish": func(path string) error { return root.GenFishCompletionFile(path, true) },
		"zsh/site-functions/_lilygate":            root.GenZshCompletionFile,
	} {
		path := filepath.Join(share, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := write(path); err != nil {
			return err
		}
	}
	return nil
}
