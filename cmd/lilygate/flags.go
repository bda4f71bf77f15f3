package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"lilygate/internal/campaign"
	"lilygate/internal/config"
	"lilygate/internal/journal"
	"lilygate/internal/progress"
	"lilygate/internal/render"
	"lilygate/internal/vet"
)

// place is the flags that say where lilygate keeps its state.
type place struct {
	configPath, stateDir string
}

func (p *place) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&p.configPath, "config", "", "use the state directory and recipes of this configuration `FILE`")
	command.Flags().StringVar(&p.stateDir, "state-dir", "", "keep chroots, builds and reports in `DIR` (default ~/.cache/lilygate)")
	command.MarkFlagsMutuallyExclusive("config", "state-dir")
}

// load returns the configuration, or the defaults that stand in for one.
func (p *place) load() (*config.Config, error) {
	if p.configPath != "" {
		c, err := config.Load(p.configPath)
		return c, usage(err)
	}
	if p.stateDir != "" {
		return config.Default(p.stateDir), nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, usage(fmt.Errorf("%w; name a directory with --state-dir", err))
	}
	return config.Default(filepath.Join(cache, "lilygate")), nil
}

// read opens the state for a command that adds nothing to it.
func (p *place) read() (*config.Config, *vet.State, error) {
	c, err := p.load()
	if err != nil {
		return nil, nil, err
	}
	state, err := vet.Read(c.StateDir)
	if errors.Is(err, vet.ErrNoState) {
		err = usage(fmt.Errorf("%w; name another place with --config or --state-dir", err))
	}
	return c, state, err
}

// args returns the flags again, for a command that the user is told to run.
func (p *place) args() []string {
	flag, path := "--config", p.configPath
	if path == "" {
		flag, path = "--state-dir", p.stateDir
	}
	if path == "" {
		return nil
	}
	absolute, _ := filepath.Abs(path)
	return []string{flag, cmp.Or(absolute, path)}
}

// connect opens the state directory for reading archives.
func connect(ctx context.Context, c *config.Config) (*vet.Reader, error) {
	state, err := vet.Open(c.StateDir)
	if err != nil {
		return nil, err
	}
	return state.Connect(ctx)
}

// openBench readies the state directory for a campaign.
func openBench(ctx context.Context, c *config.Config) (*vet.Bench, error) {
	reader, err := connect(ctx, c)
	if err != nil {
		return nil, err
	}
	return reader.Equip(ctx, c)
}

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
func (f *format) reportPrinter(where *place, state *vet.State) render.Printer {
	printer := f.printer()
	printer.StateFlags, printer.LogPath = where.args(), state.Blobs.Path
	return printer
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// watch shows on standard error how work goes, until it returns.
func watch(work func(campaign.Watcher) error) error {
	if !isTerminal(os.Stderr) {
		return work(progress.NewLog(journal.New(journal.Text)))
	}
	terminal := progress.NewTerminal(os.Stderr)
	defer terminal.Close()
	return work(terminal)
}
