package config

import (
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lilygate/internal/tomlfile"
)

type fileCluster struct {
	NATSURL string  `toml:"nats_url"`
	Name    *string `toml:"name"`
}

var workerName = regexp.MustCompile(`^\w[\w.-]{0,252}$`)

// address reads a host and port.
func (c *checker) address(at tomlfile.Place, given *string, sample int) string {
	if given == nil {
		return ""
	}
	address := strings.TrimSpace(*given)
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		c.refuse(at, `%.80q is not a host and port; write one such as "127.0.0.1:%d"`, address, sample)
	}
	return address
}

func (c *checker) cluster(at tomlfile.Place, given *fileCluster) *Cluster {
	if given == nil {
		return nil
	}
	cluster := &Cluster{NATSURL: strings.TrimSpace(given.NATSURL)}
	// NATS takes a list of servers. The message leaves the value out: it may hold a password.
	for server := range strings.SplitSeq(cluster.NATSURL, ",") {
		u, err := url.Parse(strings.TrimSpace(server))
		if err != nil || u.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) {
			c.refuse(at.At("nats_url"), `not a NATS URL; write one such as "nats://127.0.0.1:4222", or remove [cluster]`)
			break
		}
	}

	if given.Name == nil {
		var err error
		if cluster.Name, err = os.Hostname(); err != nil {
			c.refuse(at.At("name"), "cannot take the host's name: %w; give one", err)
		}
	} else if cluster.Name = strings.TrimSpace(*given.Name); !workerName.MatchString(cluster.Name) {
		c.refuse(at.At("name"), "%.80q cannot name a worker; use ASCII letters, digits and _.-", cluster.Name)
	}
	return cluster
}
