package config

import (
	"cmp"
	"runtime"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"lilygate/internal/policy/queue"
	"lilygate/internal/tomlfile"
)

// Resources is an amount of the machine. Memory and Disk are in bytes.
type Resources struct {
	Cores        int
	Memory, Disk int64
}

// defaultCampaign has the four cores of the Lily paper's campaigns.
var defaultCampaign = Resources{Cores: 4, Memory: 8 << 30, Disk: 32 << 30}

// screenMemory is what a large package's screen takes.
const screenMemory = 2 << 30

// Divide returns how many jobs fit on this machine at once.
func (c *Config) Divide() (queue.Room, error) {
	var machine unix.Sysinfo_t
	if err := unix.Sysinfo(&machine); err != nil {
		return queue.Room{}, err
	}
	total := Resources{
		Cores:  cmp.Or(c.Total.Cores, runtime.GOMAXPROCS(0)),
		Memory: cmp.Or(c.Total.Memory, int64(machine.Totalram)*int64(machine.Unit)),
		Disk:   c.Total.Disk,
	}
	campaigns := divide(total, &c.Campaign)
	// There is a screen for each core, and one more that the backlog may not take.
	screens := max(2, min(total.Cores+1, int(total.Memory/screenMemory), MaxScreens))
	return queue.Room{Campaigns: campaigns, Screens: screens, CoresEach: c.Campaign.Cores}, nil
}

// divide cuts a campaign down to the total if it must, so that one always fits.
func divide(total Resources, each *Resources) (slots int) {
	each.Cores, each.Memory = min(each.Cores, total.Cores), min(each.Memory, total.Memory)
	slots = min(total.Cores/each.Cores, int(total.Memory/each.Memory))
	if total.Disk > 0 {
		each.Disk = min(each.Disk, total.Disk)
		slots = min(slots, int(total.Disk/each.Disk))
	}
	return slots
}

// Retention says how long garbage collection leaves things that nothing open needs.
type Retention struct {
	// Reports is zero to keep them for ever.
	Reports, Evidence, Corpora, Cache time.Duration
	// CacheSize bounds the cached chroots and builds, in bytes.
	CacheSize int64
}

const (
	day     = 24 * time.Hour
	maxDays = 36_500
	minSize = 1 << 20
	maxSize = 1 << 50
)

type fileResources struct {
	Cores  int     `toml:"cores"`
	Memory *string `toml:"memory"`
	Disk   *string `toml:"disk"`
}

type fileRetention struct {
	ReportDays   *int    `toml:"report_days"`
	EvidenceDays *int    `toml:"evidence_days"`
	CorpusDays   *int    `toml:"corpus_days"`
	CacheDays    *int    `toml:"cache_days"`
	CacheSize    *string `toml:"cache_size"`
}

func (c *checker) resources(at tomlfile.Place, given fileResources, otherwise Resources) Resources {
	return Resources{
		Cores:  cmp.Or(c.cores(at.At("cores"), given.Cores), otherwise.Cores),
		Memory: c.size(at.At("memory"), given.Memory, otherwise.Memory),
		Disk:   c.size(at.At("disk"), given.Disk, otherwise.Disk),
	}
}

func (c *checker) retention(at tomlfile.Place, given fileRetention) Retention {
	const cacheSize = 50 << 30
	return Retention{
		Reports:   c.days(at.At("report_days"), given.ReportDays, 0),
		Evidence:  c.days(at.At("evidence_days"), given.EvidenceDays, 30),
		Corpora:   c.days(at.At("corpus_days"), given.CorpusDays, 180),
		Cache:     c.days(at.At("cache_days"), given.CacheDays, 14),
		CacheSize: c.size(at.At("cache_size"), given.CacheSize, cacheSize),
	}
}

func (c *checker) days(at tomlfile.Place, given *int, otherwise int) time.Duration {
	if given == nil {
		given = &otherwise
	}
	if *given < 0 || *given > maxDays {
		c.refuse(at, "%d is out of range; choose from 0 to %d", *given, maxDays)
	}
	return time.Duration(*given) * day
}

func (c *checker) size(at tomlfile.Place, given *string, otherwise int64) int64 {
	if given == nil {
		return otherwise
	}
	size, err := humanize.ParseBytes(strings.TrimSpace(*given))
	// humanize drops a comma, which in "1,5GiB" is a decimal point.
	if err != nil || strings.Contains(*given, ",") {
		c.refuse(at, `%.80q is not a size; write one such as "512MiB" or "1.5GiB"`, *given)
	} else if size < minSize || size > maxSize {
		c.refuse(at, "%s is out of range; choose from 1 MiB to 1 PiB", humanize.IBytes(size))
	}
	return int64(size)
}

type fileBuild struct {
	Timeout        *string `toml:"timeout"`
	SilenceTimeout *string `toml:"silence_timeout"`
	ReleaseTimeout *string `toml:"release_timeout"`
}

func (c *checker) build(at tomlfile.Place, given fileBuild) Build {
	timeout := c.duration(at.At("timeout"), given.Timeout, DefaultBuildTimeout)
	return Build{
		Timeout:        timeout,
		SilenceTimeout: c.duration(at.At("silence_timeout"), given.SilenceTimeout, DefaultSilenceTimeout),
		// The genuine build, the fuzzer's, and as long again for the rest.
		ReleaseTimeout: c.duration(at.At("release_timeout"), given.ReleaseTimeout, 3*timeout),
	}
}
