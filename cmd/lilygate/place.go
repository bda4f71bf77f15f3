package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"lilygate/internal/service/control"
	"lilygate/internal/service/vet"
	"lilygate/internal/show/render"
	"lilygate/internal/state/config"
	"lilygate/internal/state/statedir"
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
func (p *place) read() (*config.Config, *statedir.State, error) {
	c, err := p.load()
	if err != nil {
		return nil, nil, err
	}
	state, err := readState(c)
	return c, state, err
}

func readState(c *config.Config) (*statedir.State, error) {
	state, err := statedir.Read(c.StateDir)
	if errors.Is(err, statedir.ErrNoState) {
		err = usage(fmt.Errorf("%w; name another place with --config or --state-dir", err))
	}
	return state, err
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
	state, err := statedir.Open(c.StateDir)
	if err != nil {
		return nil, err
	}
	reader, err := vet.Connect(ctx, state)
	reader.Suites = c.Suites
	return reader, err
}

// openBench readies the state directory for a campaign.
func openBench(ctx context.Context, c *config.Config) (*vet.Bench, error) {
	reader, err := connect(ctx, c)
	if err != nil {
		return nil, err
	}
	return reader.Equip(ctx, c)
}

// local makes command one that works on a state directory, and prints text or JSON.
func local(command *cobra.Command, body func(context.Context, *place, render.Printer, []string) error) *cobra.Command {
	var where place
	where.addFlags(command)
	format := addFormat(command, render.Text, render.JSON)
	command.RunE = action(func(ctx context.Context, args []string) error { return body(ctx, &where, format.printer(), args) })
	return command
}

// configured makes command one that reads the service's configuration, and prints text or JSON.
func configured(command *cobra.Command, body func(context.Context, *config.Config, render.Printer, []string) error) *cobra.Command {
	path, format := addConfigFlag(command), addFormat(command, render.Text, render.JSON)
	command.RunE = action(func(ctx context.Context, args []string) error {
		c, err := config.Load(*path)
		if err != nil {
			return usage(err)
		}
		return body(ctx, c, format.printer(), args)
	})
	return command
}

// remote makes command one that talks to the running daemon.
func remote(command *cobra.Command, body func(context.Context, control.Client, render.Printer, []string) error) *cobra.Command {
	return configured(command, func(ctx context.Context, c *config.Config, printer render.Printer, args []string) error {
		return body(ctx, control.Client(c.Control.Socket), printer, args)
	})
}
