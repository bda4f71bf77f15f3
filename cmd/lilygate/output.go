package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"lilygate/internal/blob"
	"lilygate/internal/check"
	"lilygate/internal/show/progress"
	"lilygate/internal/show/render"
	"lilygate/internal/state/journal"
)

// format is the --format flag.
type format struct {
	render.Format
	allowed []render.Format
}

func addFormat(command *cobra.Command, allowed ...render.Format) *format {
	f := &format{Format: allowed[0], allowed: allowed}
	command.Flags().Var(f, "format", fmt.Sprintf("print the result as one of %v", allowed))
	return f
}

func (f *format) String() string { return string(f.Format) }
func (f *format) Type() string   { return "FORMAT" }

func (f *format) Set(name string) (err error) {
	f.Format, err = render.ParseFormat(name, f.allowed...)
	return err
}

func (f *format) printer() render.Printer {
	return render.Printer{Out: os.Stdout, Format: f.Format, Color: isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == ""}
}

// reportPrinter can also tell the reader where a report's logs are, and how to replay it.
func (f *format) reportPrinter(where *place, blobs *blob.Store) render.Printer {
	printer := f.printer()
	printer.StateFlags, printer.LogPath = where.args(), blobs.Path
	return printer
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// withProgress shows on standard error how work goes, until it returns.
func withProgress(work func(check.Watcher) error) error {
	if !isTerminal(os.Stderr) {
		return work(progress.NewLog(journal.New(journal.Text)))
	}
	terminal := progress.NewTerminal(os.Stderr)
	defer terminal.Close()
	return work(terminal)
}
