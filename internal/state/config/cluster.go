package config

import (
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"lilygate/internal/tomlfile"
)

// The values of the keys that [cluster] leaves out.
const (
	DefaultLease = 30 * time.Second
	DefaultDrain = 30 * time.Minute
)

// DefaultWorkerPath is a worker's configuration.
const DefaultWorkerPath = "/etc/lilygate/worker.toml"

// Cluster says how the daemon and its workers meet.
type Cluster struct {
	NATSURL string
	// Name is a worker's name; the default is its host name.
	Name                 string
	PasswordFile, CAFile string
	// Lease is how long the daemon bears a worker's silence.
	Lease time.Duration
	// Drain is how long a worker that is told to stop goes on with its campaigns.
	Drain time.Duration
}

type fileCluster struct {
	NATSURL      string  `toml:"nats_url"`
	Name         *string `toml:"name"`
	PasswordFile *string `toml:"password_file"`
	CAFile       *string `toml:"ca_file"`
	Lease        *string `toml:"lease"`
	Drain        *string `toml:"drain"`
}

// WorkerName matches what can name a worker.
var WorkerName = regexp.MustCompile(`^\w[\w.-]{0,252}$`)

func (c *checker) cluster(at tomlfile.Place, given *fileCluster) *Cluster {
	if given == nil {
		return nil
	}
	cluster := &Cluster{
		NATSURL:      strings.TrimSpace(given.NATSURL),
		PasswordFile: c.path(at.At("password_file"), given.PasswordFile, ""),
		CAFile:       c.path(at.At("ca_file"), given.CAFile, ""),
		Lease:        c.duration(at.At("lease"), given.Lease, DefaultLease),
		Drain:        c.duration(at.At("drain"), given.Drain, DefaultDrain),
	}
	// NATS takes a list of servers.
	for server := range strings.SplitSeq(cluster.NATSURL, ",") {
		if problem := cluster.judge(strings.TrimSpace(server)); problem != "" {
			c.refuse(at.At("nats_url"), "%s", problem)
			break
		}
	}

	if given.Name == nil {
		var err error
		if cluster.Name, err = os.Hostname(); err != nil {
			c.refuse(at.At("name"), "cannot take the host's name: %w; give one", err)
		}
	} else if cluster.Name = strings.TrimSpace(*given.Name); !WorkerName.MatchString(cluster.Name) {
		c.refuse(at.At("name"), "%.80q cannot name a worker; use ASCII letters, digits and _.-", cluster.Name)
	}
	return cluster
}

// judge says what is wrong with a broker's address. It leaves the address out, which may hold a password.
func (c *Cluster) judge(server string) string {
	u, err := url.Parse(server)
	switch {
	case err != nil || u.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme):
		return `not a NATS URL; write one such as "nats://127.0.0.1:4222", or remove [cluster]`
	case IsLoopback(u.Host):
		return ""
	case u.Scheme != "tls" && u.Scheme != "wss":
		return `a broker that is not on loopback needs TLS and a credential; start its address with "tls://"`
	case u.User == nil && c.PasswordFile == "":
		return "a broker that is not on loopback needs a credential; set password_file"
	}
	return ""
}
