package config

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"lilygate/internal/tomlfile"
)

// file is the configuration as it is written.
type file struct {
	StateDir  *string       `toml:"state_dir"`
	RecipeDir *string       `toml:"recipe_dir"`
	Total     fileResources `toml:"resources"`
	Campaign  fileResources `toml:"campaign"`
	Budget    fileBudget    `toml:"budget"`
	Idle      fileIdle      `toml:"idle"`
	Retry     fileRetry     `toml:"retry"`
	Retention fileRetention `toml:"retention"`
	Control   fileControl   `toml:"control"`
	Log       fileLog       `toml:"log"`
	Metrics   struct {
		Listen *string `toml:"listen"`
	} `toml:"metrics"`
	Build   fileBuild            `toml:"build"`
	Suites  map[string]fileSuite `toml:"suite"`
	Watches []fileWatch          `toml:"watch"`
	Gate    fileGate             `toml:"gate"`
	Review  fileReview           `toml:"review"`
	Mail    *fileMail            `toml:"mail"`
	Webhook *fileWebhook         `toml:"webhook"`
	Export  *fileExport          `toml:"export"`
	Cluster *fileCluster         `toml:"cluster"`
}

// Load reads the configuration at path, and reports all of its bad values at
// once. It opens none of the files that the configuration names: a worker
// may share the daemon's configuration and have none of them.
func Load(path string) (*Config, error) {
	return load(path)
}

// LoadWorker is Load for a worker, which ignores the daemon's sections.
func LoadWorker(path string) (*Config, error) {
	c, err := load(path, func(given *file) {
		*given = file{StateDir: given.StateDir, Total: given.Total, Campaign: given.Campaign, Retention: given.Retention, Log: given.Log, Cluster: given.Cluster}
	})
	if err == nil && c.Cluster == nil {
		return nil, fmt.Errorf(`configuration %s: a worker needs a broker; add [cluster], with a nats_url such as "nats://127.0.0.1:4222"`, path)
	}
	return c, err
}

func load(path string, filters ...func(*file)) (*Config, error) {
	data, err := read(path)
	if err != nil {
		return nil, fmt.Errorf("configuration %s: %w; check --config", path, tomlfile.Cause(err))
	}
	return parse(path, data, filters...)
}

// Default returns what a file that sets only state_dir would give.
func Default(stateDir string) *Config {
	config, err := parse(DefaultPath, []byte("[build]"))
	if err != nil {
		panic(err) // That file has no value that could be wrong.
	}
	config.Path, config.StateDir, config.Control.Socket = "", stateDir, filepath.Join(stateDir, filepath.Base(config.Control.Socket))
	return config
}

func read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, tomlfile.MaxSize+1))
}

func parse(path string, data []byte, filters ...func(*file)) (*Config, error) {
	var given file
	at, err := tomlfile.Decode(path, data, &given)
	if err != nil {
		return nil, err
	}
	for _, filter := range filters {
		filter(&given)
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("configuration %s: %w", path, err)
	}

	c := checker{dir: dir, gateKeys: map[string]string{}}
	config := &Config{
		Path:          filepath.Join(dir, filepath.Base(path)),
		StateDir:      c.path(at.At("state_dir"), given.StateDir, DefaultStateDir),
		RecipeDir:     c.path(at.At("recipe_dir"), given.RecipeDir, ""),
		Total:         c.resources(at.At("resources"), given.Total, Resources{}),
		Campaign:      c.resources(at.At("campaign"), given.Campaign, defaultCampaign),
		Budget:        c.budget(at.At("budget"), given.Budget),
		Idle:          c.idle(at.At("idle"), given.Idle),
		Retry:         c.retry(at.At("retry"), given.Retry),
		Retention:     c.retention(at.At("retention"), given.Retention),
		MetricsListen: c.address(at.At("metrics").At("listen"), given.Metrics.Listen, 9420),
		Log:           c.log(at.At("log"), given.Log),
		Build:         c.build(at.At("build"), given.Build),
		Suites:        c.suites(at.At("suite"), given.Suites),
		Watches:       c.watches(at.At("watch"), given.Watches),
		Gate:          c.gate(at.At("gate"), given.Gate),
		Review:        c.review(at.At("review"), given.Review),
		Mail:          c.mail(at.At("mail"), given.Mail),
		Webhook:       c.webhook(at.At("webhook"), given.Webhook),
		Export:        c.export(at.At("export"), given.Export),
		Cluster:       c.cluster(at.At("cluster"), given.Cluster),
	}
	config.Control = c.control(at.At("control"), given.Control, config.StateDir)
	if err := tomlfile.Join(c.problems); err != nil {
		return nil, err
	}
	return config, nil
}
