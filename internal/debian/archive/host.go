package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"lilygate/internal/debian/dists"
)

// overlaySuffixes end the names of suites that add to another. The first that fits counts.
var overlaySuffixes = []string{
	"-security", "-proposed-updates", "-updates", "-backports-sloppy", "-backports", "-proposed", "/updates",
}

// HostSuite finds a suite through the host's apt: its mirror, keys and
// components. The suite need not be one that the host uses, and apt-get update
// need never have run. Valid-Until is checked, whatever apt's own setting.
func HostSuite(ctx context.Context, name string) (dists.Suite, error) {
	if err := dists.CheckName(name); err != nil {
		return dists.Suite{}, err
	}
	config, err := readAptConfig(ctx)
	if err != nil {
		return dists.Suite{}, fmt.Errorf("suite %s: %w; give the suite a uri and a keyring", name, err)
	}
	sources, err := config.sources()
	if err != nil {
		return dists.Suite{}, fmt.Errorf("suite %s: read the host's apt sources: %w", name, err)
	}
	h := host{sources: sources, trusted: filesIn(config.etc("trustedparts"), ".gpg", ".asc"), system: readOSRelease(config["dir"])}
	if _, err := os.Stat(config.etc("trusted")); err == nil {
		h.trusted = append(h.trusted, config.etc("trusted"))
	}
	return h.suite(name)
}

// HostSuiteName returns the codename of the host's own release.
func HostSuiteName() (string, error) {
	if name := readOSRelease("/").codename; name != "" {
		return name, nil
	}
	return "", errors.New("/etc/os-release does not name the host's release; name a suite with --suite")
}

// HostArchitecture returns the host's architecture as Debian names it.
func HostArchitecture(ctx context.Context) (string, error) {
	config, err := readAptConfig(ctx)
	if err != nil {
		return "", fmt.Errorf("find Debian's name for the architecture %s: %w", runtime.GOARCH, err)
	}
	arch := config["apt::architecture"]
	return arch, dists.CheckWord("an architecture", arch)
}

// host is what is known of the machine's own use of apt.
type host struct {
	sources []aptSource
	trusted []string // the keyrings for a source without Signed-By
	system  osRelease
}

func (h host) suite(name string) (dists.Suite, error) {
	mirror, err := h.mirror(name)
	if err != nil {
		return dists.Suite{}, fmt.Errorf("suite %s: %w, or give the suite a uri and a keyring", name, err)
	}
	suite := dists.Suite{Name: name, URI: mirror.uri, Components: mirror.components, SkipMissingComponents: true, CheckValidUntil: true}
	if strings.Contains(mirror.signedBy, "-----BEGIN PGP") {
		suite.InlineKeys = mirror.signedBy + "\n"
	} else {
		for word := range strings.FieldsSeq(strings.ReplaceAll(mirror.signedBy, ",", " ")) {
			if filepath.IsAbs(word) {
				suite.Keyrings = append(suite.Keyrings, word)
			} else {
				suite.Fingerprints = append(suite.Fingerprints, word)
			}
		}
		if len(suite.Keyrings) == 0 {
			suite.Keyrings = slices.Clone(h.trusted)
		}
	}
	if baseName := h.baseOf(name); baseName != "" {
		base, err := h.suite(baseName)
		if err != nil {
			return dists.Suite{}, err
		}
		suite.Base = &base
	}
	return suite, nil
}

// ubuntuPockets gives the pocket that each is built on. In the end that is the release itself.
var ubuntuPockets = map[string]string{"proposed": "-updates", "backports": "-updates", "updates": "-security"}

// baseOf knows that Ubuntu lays its pockets one over another, where Debian lays each over the release.
func (h host) baseOf(name string) string {
	release, pocket, _ := strings.Cut(name, "-")
	if below, stacked := ubuntuPockets[pocket]; stacked && slices.Contains(h.system.family, "ubuntu") {
		return release + below
	}
	return baseOf(name)
}

// baseOf returns the suite that name is an overlay on, or "".
func baseOf(name string) string {
	switch name {
	case "experimental", "rc-buggy":
		return "sid"
	case "proposed-updates":
		return "stable"
	}
	for _, suffix := range overlaySuffixes {
		if base, ok := strings.CutSuffix(name, suffix); ok {
			return base
		}
	}
	return ""
}

// osRelease says which distribution a host runs.
type osRelease struct {
	// family is the distribution and those that it derives from.
	family   []string
	codename string
}

func readOSRelease(root string) osRelease {
	text, err := readFile(filepath.Join(root, "etc/os-release"), maxAptFileSize)
	if err != nil {
		text, _ = readFile(filepath.Join(root, "usr/lib/os-release"), maxAptFileSize) // with neither, nothing is known
	}
	values := map[string]string{}
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values[key] = strings.Trim(value, `"'`)
	}
	return osRelease{
		family: strings.Fields(values["ID"] + " " + values["ID_LIKE"]),
		// A derivative such as Mint builds on its parent's suite, not on its own.
		codename: cmp.Or(values["UBUNTU_CODENAME"], values["DEBIAN_CODENAME"], values["VERSION_CODENAME"]),
	}
}
