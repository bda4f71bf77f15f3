package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"lilygate/internal/campaign"
	"lilygate/internal/config"
	"lilygate/internal/progress"
	"lilygate/internal/render"
	"lilygate/internal/sandbox"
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
	c := &config.Config{
		StateDir: p.stateDir,
		Build:    config.Build{Timeout: config.DefaultBuildTimeout, SilenceTimeout: config.DefaultSilenceTimeout},
	}
	if c.StateDir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, usage(fmt.Errorf("%w; name a directory with --state-dir", err))
		}
		c.StateDir = filepath.Join(cache, "lilygate")
	}
	return c, nil
}

// openExisting opens the state for a command that only makes sense once something is stored.
func (p *place) openExisting() (*config.Config, *vet.State, error) {
	c, err := p.load()
	if err != nil {
		return nil, nil, err
	}
	if !vet.Exists(c.StateDir) {
		return nil, nil, usage(fmt.Errorf("%s: %w; name another place with --config or --state-dir", c.StateDir, errNoState))
	}
	state, err := vet.Open(c.StateDir)
	return c, state, err
}

var errNoState = errors.New("nothing is stored there yet")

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

// openBench readies the state directory for campaigns.
func openBench(ctx context.Context, c *config.Config) (*vet.Bench, error) {
	state, err := vet.Open(c.StateDir)
	if err != nil {
		return nil, err
	}
	return state.Equip(ctx, sandbox.Limits{Time: c.Build.Timeout, Silence: c.Build.SilenceTimeout})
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

func (f *format) printer(where *place, state *vet.State) render.Printer {
	printer := render.Printer{
		Out: os.Stdout, Format: f.Format, StateFlags: where.args(),
		Color: isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "",
	}
	if state != nil {
		printer.LogPath = state.Blobs.Path
	}
	return printer
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// watch shows on standard error how work goes, until it returns.
func watch(work func(campaign.Watcher) error) error {
	if !isTerminal(os.Stderr) {
		return work(progress.NewLog(consoleLog()))
	}
	terminal := progress.NewTerminal(os.Stderr)
	defer terminal.Close()
	return work(terminal)
}

func consoleLog() zerolog.Logger {
	console := zerolog.ConsoleWriter{Out: os.Stderr, NoColor: !isTerminal(os.Stderr), TimeFormat: time.TimeOnly}
	return zerolog.New(zerolog.SyncWriter(console)).With().Timestamp().Logger()
}
