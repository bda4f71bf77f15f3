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
	StateDir  *string `toml:"state_dir"`
	RecipeDir *string `toml:"recipe_dir"`
	Cores     int     `toml:"cores"`
	Build     struct {
		Timeout        *string `toml:"timeout"`
		SilenceTimeout *string `toml:"silence_timeout"`
	} `toml:"build"`
	Suites  map[string]fileSuite `toml:"suite"`
	Watches []fileWatch          `toml:"watch"`
	Gate    struct {
		BritneyHints *string `toml:"britney_hints"`
	} `toml:"gate"`
	Review struct {
		Listen *string `toml:"listen"`
	} `toml:"review"`
	Cluster *fileCluster `toml:"cluster"`
}

// Load reads the configuration at path, and reports all of its bad values at
// once. It opens none of the files that the configuration names: a worker
// may share the daemon's configuration and have none of them.
func Load(path string) (*Config, error) {
	data, err := read(path)
	if err != nil {
		return nil, fmt.Errorf("configuration %s: %w; check --config", path, tomlfile.Cause(err))
	}
	return parse(path, data)
}

func read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, tomlfile.MaxSize+1))
}

func parse(path string, data []byte) (*Config, error) {
	var given file
	at, err := tomlfile.Decode(path, data, &given)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("configuration %s: %w", path, err)
	}

	c := checker{dir: dir}
	config := &Config{
		StateDir:  c.path(at.At("state_dir"), given.StateDir, DefaultStateDir),
		RecipeDir: c.path(at.At("recipe_dir"), given.RecipeDir, ""),
		Cores:     c.cores(at.At("cores"), given.Cores),
		Build: Build{
			Timeout:        c.duration(at.At("build").At("timeout"), given.Build.Timeout, DefaultBuildTimeout),
			SilenceTimeout: c.duration(at.At("build").At("silence_timeout"), given.Build.SilenceTimeout, DefaultSilenceTimeout),
		},
		Suites:  c.suites(at.At("suite"), given.Suites),
		Watches: c.watches(at.At("watch"), given.Watches),
		Gate:    Gate{BritneyHints: c.path(at.At("gate").At("britney_hints"), given.Gate.BritneyHints, "")},
		Review:  Review{Listen: c.listen(at.At("review").At("listen"), given.Review.Listen)},
		Cluster: c.cluster(at.At("cluster"), given.Cluster),
	}
	if err := tomlfile.Join(c.problems); err != nil {
		return nil, err
	}
	return config, nil
}
