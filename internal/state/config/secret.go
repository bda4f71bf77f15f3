package config

import (
	"errors"
	"fmt"
	"strings"

	"lilygate/internal/tomlfile"
)

const maxSecret = 4096

// ReadSecret returns the one line that a file holds, however an editor saved it.
// An empty path gives an empty secret.
func ReadSecret(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	data, err := read(path)
	if err == nil && len(data) > maxSecret {
		err = fmt.Errorf("it is larger than the limit of %d bytes", maxSecret)
	}
	if err == nil {
		data, err = tomlfile.Text(data)
	}
	secret := strings.TrimSpace(string(data))
	if err == nil && (secret == "" || strings.Contains(secret, "\n")) {
		err = errors.New("it is empty, or has several lines")
	}
	if err != nil {
		return "", fmt.Errorf("secret %s: %w; it must contain only the secret, and be readable by the daemon's user", path, tomlfile.Cause(err))
	}
	return secret, nil
}

// SecretFiles lists the paths that [ReadSecret] will be given.
func (c *Config) SecretFiles() (paths []string) {
	if c.Review.OIDC != nil {
		paths = append(paths, c.Review.OIDC.ClientSecretFile)
	}
	if c.Mail != nil {
		paths = append(paths, c.Mail.PasswordFile)
	}
	if c.Webhook != nil {
		paths = append(paths, c.Webhook.SecretFile)
	}
	if c.Cluster != nil {
		paths = append(paths, c.Cluster.PasswordFile)
	}
	return paths
}
