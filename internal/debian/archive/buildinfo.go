package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp/clearsign"

	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/libdeps"
	"lilygate/internal/debian/source"
)

// maxBuildinfoSize is some twenty times that of Debian's largest.
const maxBuildinfoSize = 4 << 20

// Buildinfo is how a package was built.
type Buildinfo struct {
	Date      time.Time
	Installed []source.Dependency
}

var exactRelation = regexp.MustCompile(`^([a-z0-9][a-z0-9+.-]+)(?::\w+)?\s*\(=\s*([\w+.:~-]+)\s*\)$`)

// ParseBuildinfo does not check a signature. The file only chooses among packages that an archive has signed.
func ParseBuildinfo(text []byte, of source.Package) (Buildinfo, error) {
	if block, _ := clearsign.Decode(text); block != nil {
		text = block.Plaintext
	}
	stanza, err := deb822.Parse(text)
	if err != nil {
		return Buildinfo{}, err
	}
	if name, version := libdeps.BuiltFrom(stanza); name != of.Name || version != of.Version {
		return Buildinfo{}, fmt.Errorf("it is of %.80q %.80q, and not of %s", name, version, of)
	}
	var info Buildinfo
	if info.Date, err = mail.ParseDate(stanza.Get("Build-Date")); err != nil {
		return Buildinfo{}, fmt.Errorf("its Build-Date, %.80q, is no date", stanza.Get("Build-Date"))
	}
	for relation := range strings.SplitSeq(stanza.Get("Installed-Build-Depends"), ",") {
		if match := exactRelation.FindStringSubmatch(strings.TrimSpace(relation)); match != nil {
			info.Installed = append(info.Installed, source.Dependency{Name: match[1], Version: match[2]})
		} else if strings.TrimSpace(relation) != "" {
			return Buildinfo{}, fmt.Errorf("in Installed-Build-Depends, %.80q is not of the form NAME (= VERSION)", relation)
		}
	}
	if info.Installed == nil {
		return Buildinfo{}, errors.New("it has no Installed-Build-Depends")
	}
	return info, nil
}

// ReadBuildinfo fetches a package's .buildinfo.
func (c *Client) ReadBuildinfo(ctx context.Context, h dists.History, pkg source.Package) (Buildinfo, error) {
	if c.relay != nil {
		answer := c.relay(ctx, Errand{})
		return answer.Buildinfo, answer.Err()
	}
	arch, err := HostArchitecture(ctx)
	if err != nil {
		return Buildinfo{}, err
	}
	prefix, version := pkg.Name[:1], source.WithoutEpoch(pkg.Version)
	if strings.HasPrefix(pkg.Name, "lib") && len(pkg.Name) > len("lib") {
		prefix = pkg.Name[:len("lib")+1]
	}
	file, err := c.OpenUnsigned(ctx, strings.NewReplacer("{prefix}", prefix, "{source}", pkg.Name, "{version}", version, "{arch}", arch).Replace(h.Buildinfo))
	if err != nil {
		return Buildinfo{}, err
	}
	defer file.Close()
	text, err := readAtMost(file, "the .buildinfo", maxBuildinfoSize)
	if err != nil {
		return Buildinfo{}, err
	}
	return ParseBuildinfo(text, pkg)
}

// Recover puts the .debs of a build in the blob store, and fills in their sums. It looks
// in a suite as it is, then as it was, and then in unstable as it was, where most is built.
// Its error says why some are still without one.
func (c *Client) Recover(ctx context.Context, h dists.History, snap *dists.Snapshot, date time.Time, wanted []source.Dependency) error {
	if c.relay != nil {
		return c.recoverRelayed(ctx, date, wanted)
	}
	missing, err := c.recoverFrom(ctx, snap, wanted)
	var suites []dists.Suite
	for _, layer := range slices.Backward(snap.Chain()) {
		suites = append(suites, layer.Suite)
	}
	unstable := suites[len(suites)-1]
	unstable.Name = "unstable"
	for _, suite := range append(suites, unstable) {
		if !missing || h.Snapshot == "" {
			break
		}
		suite.CheckValidUntil = false
		suite.URI = strings.ReplaceAll(h.Snapshot, "{date}", date.UTC().Format("20060102T150405Z"))
		past, pastErr := c.readChain(ctx, suite, nil)
		if pastErr == nil {
			missing, pastErr = c.recoverFrom(ctx, past, wanted)
		}
		err = cmp.Or(err, pastErr)
	}
	if !missing {
		return nil
	}
	return err
}

func (c *Client) recoverFrom(ctx context.Context, snap *dists.Snapshot, wanted []source.Dependency) (missing bool, err error) {
	depot, err := c.hostDepot(ctx, snap)
	if err != nil {
		return true, err
	}
	for i := range wanted {
		pkg := &wanted[i]
		for _, arch := range []string{depot.arch, "all"} {
			sum, listed, lookErr := depot.Lookup(ctx, pkg.Name, pkg.Version, arch)
			if pkg.SHA256 != "" || !listed {
				err = cmp.Or(err, lookErr)
			} else if fetchErr := depot.Fetch(ctx, sum); fetchErr == nil {
				pkg.SHA256, pkg.Architecture = sum, arch
			} else {
				err = cmp.Or(err, fetchErr)
			}
		}
		missing = missing || pkg.SHA256 == ""
	}
	return missing, err
}
