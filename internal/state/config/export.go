package config

import "lilygate/internal/tomlfile"

// Export says where signed verdicts are published.
type Export struct {
	// Key is the path of a private key, and Dir that of a folder which others may read.
	Key, Dir string
}

type fileExport struct {
	Key *string `toml:"key"`
	Dir *string `toml:"dir"`
}

func (c *checker) export(at tomlfile.Place, given *fileExport) *Export {
	if given == nil {
		return nil
	}
	if given.Key == nil {
		c.refuse(at.At("key"), "missing; make one with openssl genpkey -algorithm ed25519, and give its path")
	}
	if given.Dir == nil {
		c.refuse(at.At("dir"), `missing; name a directory for the signed verdicts, such as "/srv/www/verdicts"`)
	}
	return &Export{Key: c.path(at.At("key"), given.Key, ""), Dir: c.path(at.At("dir"), given.Dir, "")}
}
