package config

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/budget"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/policy/queue"
	"lilygate/internal/state/journal"
	"lilygate/internal/tomlfile"
)

const (
	name    = "/etc/lilygate/lilygate.toml"
	example = "../../../configs/lilygate.toml"

	// oneWatch has six lines, and ends inside its watch.
	oneWatch = "[suite.a]\n[suite.b]\n[[watch]]\nsources = ['cjson']\nshipped = 'a'\nincoming = 'b'\n"
)

func mustParse(t require.TestingT, text string) *Config {
	config, err := parse(name, []byte(text))
	require.NoError(t, err)
	return config
}

func TestEveryKey(t *testing.T) {
	dir, err := filepath.Abs("testdata")
	require.NoError(t, err)
	config, err := Load("testdata/every-key.toml")
	require.NoError(t, err)
	assert.Equal(t, &Config{
		Path:      dir + "/every-key.toml",
		StateDir:  dir + "/state",
		RecipeDir: "/etc/recipes",
		Total:     Resources{Cores: 6, Memory: 12 << 30, Disk: 1e12},
		Campaign:  Resources{Cores: 3, Memory: 3 << 29, Disk: 10 << 30},
		Budget: Budget{
			Durations:   budget.Durations{budget.Teatime: time.Minute, budget.Lunchtime: 2 * time.Minute, budget.Bedtime: 3 * time.Minute},
			LongerShare: 0.25, SelectiveShare: 1,
		},
		Idle:          &Idle{From: 22*time.Hour + 30*time.Minute, Until: 6 * time.Hour, Duration: 2 * time.Hour},
		Retry:         queue.Retry{Pause: 5 * time.Second, GiveUp: time.Hour},
		Retention:     Retention{Reports: 4 * day, Evidence: 3 * day, Corpora: 2 * day, CacheSize: 1 << 30},
		Control:       Control{Socket: dir + "/run/socket", Operators: "release", Submitters: "ftp"},
		MetricsListen: ":9420",
		Log:           Log{Format: journal.JSON, Level: zerolog.WarnLevel},
		Build:         Build{Timeout: 2 * time.Hour, SilenceTimeout: 10 * time.Minute, ReleaseTimeout: 5 * time.Hour},
		Suites: map[string]Suite{
			"bookworm": {
				Name: "bookworm", Dist: "bookworm", CheckValidUntil: true, Tarball: dir + "/bookworm.tar",
				Buildinfo: dir + "/pool/{prefix}/{source}_{version}_{arch}.buildinfo", Snapshot: "https://snapshot.example.org/{date}",
			},
			"proposed": {
				Name: "proposed", Dist: "bookworm/updates", URI: "https://mirror.example.org/debian",
				Keyring: dir + "/keys/proposed.gpg", Components: []string{"main", "contrib"}, Base: "bookworm",
			},
		},
		Watches: []Watch{{
			Sources: []string{"cjson", "libpng*"}, Shipped: "bookworm", Incoming: "proposed",
			Schedule: "0 3 * * *", Duration: 90 * time.Second, Mode: job.Selective,
			Excuses: dir + "/excuses.yaml", Uploads: queue.Interrupt, Urgent: true, Advisory: true, Ensemble: recipe.Ensemble{LibFuzzer: true, Sanitizers: true}, Budget: budget.Teatime, MaxBudget: budget.Bedtime,
			GateFiles: GateFiles{BritneyHints: dir + "/hints"}, Repository: "https://git.example.org/{source}.git", Dependents: 7,
		}, {
			Sources: []string{"tiff"}, Shipped: "bookworm", Upstream: true, UpstreamPrivate: true, Revisions: true, Dependents: 3,
			Repository: "https://git.example.org/tiff", Branch: "main",
			Schedule: DefaultSchedule, Mode: job.Default, Uploads: queue.All, Budget: budget.Lunchtime, MaxBudget: budget.Lunchtime,
		}},
		Gate: Gate{GateFiles{"/srv/britney/hints/lilygate", dir + "/filter"}, 12 * time.Hour},
		Review: Review{Listen: "127.0.0.1:8420", URL: "https://lilygate.example.org", OIDC: &OIDC{
			Issuer: "https://login.example.org", ClientID: "lilygate", ClientSecretFile: dir + "/oidc.secret", GroupsClaim: "groups_direct",
			Reviewers: []string{"group:Release-Team", "email:duty@example.org"}, Viewers: []string{"sub:17"},
		}},
		Mail: &Mail{
			To: []string{"<team@example.org>", `"Security" <security@example.org>`}, From: "<lilygate@example.org>",
			SMTP: "mail.example.org:587", Username: "lilygate", PasswordFile: dir + "/mail.secret", MaxPerHour: 5,
		},
		Webhook: &Webhook{URL: "https://chat.example.org/hook", SecretFile: dir + "/webhook.secret", MaxPerHour: 6},
		Cluster: &Cluster{NATSURL: "nats://127.0.0.1:4222", Name: "worker-1", PasswordFile: dir + "/nats.password", CAFile: dir + "/ca.crt", Lease: time.Minute, Drain: time.Hour},
	}, config)
}

func TestDefaults(t *testing.T) {
	assert.Equal(t, &Config{
		Path:      name,
		Gate:      Gate{MaxWait: 48 * time.Hour},
		StateDir:  "/var/lib/lilygate",
		Campaign:  Resources{Cores: 4, Memory: 8 << 30, Disk: 32 << 30},
		Budget:    Budget{Durations: budget.DefaultDurations()},
		Retry:     queue.Retry{Pause: time.Minute, GiveUp: 6 * time.Hour},
		Retention: Retention{Evidence: 30 * day, Corpora: 180 * day, Cache: 14 * day, CacheSize: 50 << 30},
		Control:   Control{Socket: "/var/lib/lilygate/control.sock"},
		Log:       Log{Format: journal.Auto, Level: zerolog.InfoLevel},
		Build:     Build{Timeout: 6 * time.Hour, SilenceTimeout: 150 * time.Minute, ReleaseTimeout: 18 * time.Hour},
		Suites: map[string]Suite{
			"a": {Name: "a", Dist: "a", CheckValidUntil: true},
			"b": {Name: "b", Dist: "b", CheckValidUntil: true},
		},
		Watches: []Watch{{
			Sources: []string{"cjson"}, Shipped: "a", Incoming: "b",
			Schedule: "*/30 * * * *", Mode: job.Default, Revisions: true, Dependents: 3,
			Uploads: queue.All, Budget: budget.Teatime, MaxBudget: budget.Bedtime,
		}},
	}, mustParse(t, oneWatch))

	host, err := os.Hostname()
	require.NoError(t, err)
	assert.Equal(t, host, mustParse(t, "[cluster]\nnats_url = 'nats://127.0.0.1'").Cluster.Name)
}

func TestExampleShowsTheTrueDefaults(t *testing.T) {
	config, err := Load(example)
	require.NoError(t, err)
	text, err := os.ReadFile(example)
	require.NoError(t, err)

	assert.Empty(t, config.Watches)

	all := mustParse(t, regexp.MustCompile(`(?m)^#([\w\[])`).ReplaceAllString(string(text), "$1"))
	watch := mustParse(t, oneWatch).Watches[0]
	watch.Sources, watch.Shipped, watch.Incoming = all.Watches[0].Sources, "bookworm", "proposed"
	watch.Repository, watch.Exclude = "https://git.example.org/{source}.git", []string{"linux", "gcc-*"}
	assert.Equal(t, []Watch{watch}, all.Watches)

	// The rest are samples.
	all.RecipeDir, all.MetricsListen, all.Total, all.Suites, all.Watches = "", "", Resources{}, config.Suites, nil
	all.Path, all.Gate.BritneyHints, all.Gate.RepreproFilter, all.Review.URL = config.Path, "", "", ""
	assert.Equal(t, []any{"groups", defaultPerHour, defaultPerHour}, []any{all.Review.OIDC.GroupsClaim, all.Mail.MaxPerHour, all.Webhook.MaxPerHour})
	all.Review.OIDC, all.Mail, all.Webhook, all.Export = nil, nil, nil, nil
	assert.Equal(t, config, all)
}

func TestAWorkerIgnoresTheDaemonsSections(t *testing.T) {
	sample, err := LoadWorker("../../../configs/worker.toml")
	require.NoError(t, err)
	assert.Equal(t, DefaultDrain, sample.Cluster.Drain)

	path := filepath.Join(t.TempDir(), "shared.toml")
	require.NoError(t, os.WriteFile(path, []byte("cluster.nats_url = 'nats://localhost'\n[[watch]]\nshipped = 'undefined'"), 0o600))
	_, err = Load(path)
	require.Error(t, err)
	_, err = LoadWorker(path)
	require.NoError(t, err)
	_, err = LoadWorker(example)
	assert.ErrorContains(t, err, "add [cluster]")
}

func TestIdleHours(t *testing.T) {
	for hours, want := range map[string][3]bool{
		"22:00-06:00": {true, false, true}, "00:00-06:00": {true, false, false}, "06:00-24:00": {false, true, true}, "0:00-0:00": {true, true, true},
	} {
		idle := mustParse(t, fmt.Sprintf("idle.hours = %q", hours)).Idle
		for i, hour := range []int{5, 6, 23} {
			assert.Equal(t, want[i], idle.Covers(time.Date(2026, 1, 1, hour, 0, 0, 0, time.Local)), "%d in %s", hour, hours)
		}
	}
}

func TestOtherSpellingsReadTheSame(t *testing.T) {
	for _, pair := range [][2]string{
		{oneWatch, "\ufeff" + strings.ReplaceAll(oneWatch, "\n", " \r\n\r\n")},
		{oneWatch, "[Suite.a]\n[Suite.b]\n[[WATCH]]\nSources = [' CJSON']\nSHIPPED = 'A'\nincoming = 'b '\nmode = 'Default'"},
		{oneWatch, "suite = {a = {}, b = {}}\nwatch = [{sources = ['cjson'], shipped = 'a', incoming = 'b'}]"},
		{oneWatch + "duration = '150m'", oneWatch + "duration = '2 H 30 m'"},
		{oneWatch + "schedule = 'TZ=UTC @daily'", oneWatch + "schedule = \"TZ=UTC\\t@Daily \""},
		{"suite.a.uri = 'file:///srv/archive'", "suite.a.uri = 'FILE:/srv/archive/'"},
		{"suite.a.components = ['main']", "suite.a.components = ['main', ' main']"},
	} {
		assert.Equal(t, mustParse(t, pair[0]), mustParse(t, pair[1]), pair[1])
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"\nstatedir = 'x'":                                   `line 2: unknown key "statedir"`,
		"state_dir = ''":                                     "line 1: state_dir: empty",
		"state_dir = '~/state'":                              "write the path in full",
		"resources.cores = -1":                               "line 1: resources.cores: -1 is out of range",
		"campaign.memory = '8'":                              "8 B is out of range",
		"campaign.memory = '1,5GiB'":                         "is not a size",
		"budget.teatime = '2h'":                              "not in rising order",
		"budget.longer_share = 5":                            "such as 0.05",
		"budget.longer_share = nan":                          "such as 0.05",
		"idle.hours = 'night'":                               "not a span of the day",
		"retention.cache_days = -1":                          "out of range",
		"log.format = 'xml'":                                 "choose from auto, journal, text, json",
		"[build]\ntimeout = '721h'":                          "line 2: build.timeout: 721h0m0s is out of range; choose from 1s to 720h",
		"[suite.'a b']":                                      "line 1: suite.a b: cannot name a suite",
		"[suite.a]\nbase = 'b'":                              `line 2: suite.a.base: no suite is called "b"; add a [suite.b] table`,
		"[suite.a]\nbase = '24.04'":                          `add a [suite."24.04"] table`,
		"[suite.a]\nbase = 'a'":                              "line 2: suite.a.base: a -> a is a cycle",
		"[suite.a]\nuri = '/srv/archive'":                    "line 2: suite.a.uri: not an http, https or file URI",
		"[suite.a]\nuri = 'file://srv/a'":                    "three slashes",
		"[suite.a]\nuri = 'file:srv'":                        "three slashes",
		"[suite.a]\nuri = 'https:///debian'":                 "names no host",
		"[suite.a]\nuri = 'file:///a sid'":                   "holds a space",
		"[suite.a]\ndist = 'a/../../b'":                      "line 2: suite.a.dist",
		"[suite.a]\ndist = '.'":                              `or "./" for a flat repository`,
		"[suite.a]\ndist = '../'":                            "line 2: suite.a.dist",
		"[suite.a]\ndist = './'\ncomponents = ['main']":      "line 3: suite.a.components: a flat repository has none",
		"[suite.a]\ndist = 'a/'\nuri = 'file:///a'":          "suite.a.keyring: missing",
		"[suite.a]\ncomponents = []":                         "line 2: suite.a.components: empty",
		"[suite.a]\ncomponents = ['a b']":                    `as in ["main", "contrib"]`,
		"suite.a.buildinfo = '/srv/{name}'":                  `"{name}" cannot be filled in; use {source}`,
		"suite.a.snapshot = 'file:///{date}'":                "it needs buildinfo",
		"\n[[watch]]":                                        "line 2: watch.sources: missing",
		"[[watch]]\nsources = ['a']":                         "line 1: watch.shipped: missing",
		"[[watch]]\nsources = ['a',\n'b[']":                  `line 3: watch.sources: "b[" is not a package name or glob`,
		"[review]\nlisten = '8420'":                          "line 2: review.listen",
		"[review]\nlisten = ':84200'":                        "line 2: review.listen",
		"[cluster]":                                          "line 1: cluster.nats_url: not a NATS URL",
		"cluster.nats_url = 'nats://a:b@broker.example.org'": "needs TLS",
		"cluster.nats_url = 'nats://[::1], ws://192.0.2.1'":  "needs TLS",
		"cluster.nats_url = 'tls://broker.example.org'":      "set password_file",
		"[cluster]\nname = 'a b'":                            "line 2: cluster.name",

		"[gate]\nbritney_hints = 'a'\nreprepro_filter = './a'": "line 3: gate.reprepro_filter: the same file",
		"review.url = 'https://a.example.org'":                 "review.listen: missing",
		"review.url = 'https://a.example.org/lilygate'":        "not the root of a site",
		"review.oidc.issuer = 'http://login.example.org'":      "review.oidc.issuer: not an https URL",
		"review.oidc.client_id = 'a'":                          "nobody could sign in",
		"review.oidc.viewers = ['release-team']":               `write "group:NAME"`,
		"mail.to = \"a@example.org\\nBcc: b@example.org\"":     "mail.to: ",
		"mail.to = 'a@example.org'":                            "mail.from: ",
		"mail.smtp = 'mail.example.org'":                       `such as "127.0.0.1:25"`,
		"mail = {smtp = 'localhost:25', sendmail = 'a'}":       "remove one",
		"mail.username = 'a'":                                  "give all three",
		"mail.max_per_hour = 0":                                "out of range",
		"webhook.url = 'http://127.0.0.1.example.org/'":        "webhook.url: not an https URL",
		"webhook.url = 'http://127.0.0.1/'":                    "webhook.secret_file: missing",

		oneWatch + "duration = '15'":                            "line 7: watch.duration: \"15\" is not a duration",
		oneWatch + "duration = '1 5m'":                          "is not a duration",
		oneWatch + "duration = 15":                              "line 7: watch.duration: wrong kind of value (integer); write text in double quotes",
		oneWatch + "duration = '0s'":                            "out of range",
		oneWatch + "duration = '1m'\nbudget = 'bedtime'":        "remove one or the other",
		oneWatch + "budget = 'bedtime'\nmax_budget = 'teatime'": "shorter than the budget",
		oneWatch + "repository = 'git@example.org:a.git'":       "line 7: watch.repository: not an http or https address",
		oneWatch + "branch = 'main'":                            "line 7: watch.branch: it needs repository",
		oneWatch + "branch = '--all'":                           "not the name of a branch",
		strings.Replace(oneWatch, "cjson", "c*", 1) + "branch = 'main'\nrepository = 'https://git.example.org'": "give one name, and no glob",
		oneWatch + "dependents = -1":               "line 7: watch.dependents: -1 is not between 0",
		oneWatch + "uploads = 'newest'":            "choose all, latest or interrupt",
		oneWatch + "mode = 'fast'":                 `line 7: watch.mode: unknown mode "fast"`,
		oneWatch + "schedule = 'TZ=UTC'":           "line 7: watch.schedule: \"TZ=UTC\": a time zone alone",
		oneWatch + "schedule = 'CRON_TZ=UTC '":     "a time zone alone",
		oneWatch + "schedule = '0 0 30 2 *'":       "never comes",
		oneWatch + "schedule = '@every -5m'":       "under a second",
		oneWatch + "schedule = '* * *'":            "write five cron fields",
		oneWatch + "[[watch]]\nshipped = 'c'":      `line 8: watch.shipped: no suite is called "c"`,
		strings.Replace(oneWatch, "'b'", "'A'", 1): "line 6: watch.incoming: the same suite as shipped",
	} {
		_, err := parse(name, []byte(text))
		assert.ErrorContains(t, err, name+": ")
		assert.ErrorContains(t, err, want)
	}
}

func TestLimits(t *testing.T) {
	var suites strings.Builder
	for i := range MaxSuites + 1 {
		fmt.Fprintf(&suites, "[suite.s%d]\n", i)
	}
	for _, c := range [][2]string{
		{suites.String(), "more than the limit of 1000 suites"},
		{strings.Repeat("[[watch]]\n", MaxWatches+1), "more than the limit of 10000 watches"},
		{"resources.cores = 4097", "from 1 to 4096"},
		{oneWatch + "dependents = 1001", "and 1000"},
		{"build.timeout = '999ms'", "from 1s to 720h"},
		{"build.timeout = '720h1s'", "from 1s to 720h"},
		{"campaign.disk = '1023KiB'", "from 1 MiB to 1 PiB"},
		{"campaign.disk = '1025TiB'", "from 1 MiB to 1 PiB"},
		{"retention.cache_days = 36501", "from 0 to 36500"},
		{"mail.max_per_hour = 10001", "from 1 to 10000"},
	} {
		_, err := parse(name, []byte(c[0]))
		assert.ErrorContains(t, err, c[1])
	}

	secret := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(secret, make([]byte, maxSecret+1), 0o600))
	_, err := ReadSecret(secret)
	assert.ErrorContains(t, err, "limit of 4096 bytes")
}

func TestLeapDayIsASchedule(t *testing.T) {
	assert.NoError(t, checkSchedule("0 0 29 2 *"))
}

func TestMessagesKeepPasswordsOut(t *testing.T) {
	_, err := parse(name, []byte("suite.a.uri = 'ftp://me:hunter2@mirror.example.org'\ncluster.nats_url = 'x://me:hunter2@broker'"))
	require.ErrorContains(t, err, "line 1")
	require.ErrorContains(t, err, "line 2")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestUnreadableFiles(t *testing.T) {
	huge := filepath.Join(t.TempDir(), "huge.toml")
	require.NoError(t, os.WriteFile(huge, make([]byte, tomlfile.MaxSize+1), 0o600))
	for path, want := range map[string]string{"absent.toml": "no such file", "testdata": "is a directory", huge: "larger than the limit"} {
		_, err := Load(path)
		assert.ErrorContains(t, err, path)
		assert.ErrorContains(t, err, want)
	}
}

func TestSecretsReadAsEditorsSaveThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret")
	for content, readable := range map[string]bool{
		"s3 cret": true, "\ufeffs3 cret \r\n\r\n": true, "\xff\xfes\x003\x00 \x00c\x00r\x00e\x00t\x00": true,
		"\n": false, "s3 cret\nmore": false, strings.Repeat("s3 cret", maxSecret): false,
	} {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		if secret, err := ReadSecret(path); readable {
			require.NoError(t, err)
			assert.Equal(t, "s3 cret", secret)
		} else {
			require.ErrorContains(t, err, path)
			assert.NotContains(t, err.Error(), "s3 cret")
		}
	}
}

func TestSite(t *testing.T) {
	for listen, want := range map[string]string{"": "", ":0": "http://127.0.0.1:9", "[::]:0": "http://127.0.0.1:9", "[::1]:9": "http://[::1]:9"} {
		assert.Equal(t, want, Review{Listen: listen}.Site("[::]:9"))
	}
}

func TestMatches(t *testing.T) {
	watch := mustParse(t, strings.Replace(oneWatch, "'cjson'", "'gtk+3.0', 'libpng*', 'lua5.[!12]'", 1)).Watches[0]
	for source, want := range map[string]bool{
		"gtk+3.0": true, "gtk+3x0": false, "libpng": true, "libpng1.6": true, "r-libpng": false, "lua5.4": true, "lua5.1": false,
	} {
		assert.Equal(t, want, watch.Matches(source), source)
	}
}

// Suites load exactly when every chain of bases ends.
func TestBaseCycles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, 6).Draw(t, "count")
		bases := rapid.SliceOfN(rapid.IntRange(-1, count-1), count, count).Draw(t, "bases")
		var text strings.Builder
		ends := true
		for i, base := range bases {
			fmt.Fprintf(&text, "[suite.s%d]\n", i)
			if base >= 0 {
				fmt.Fprintf(&text, "base = 's%d'\n", base)
			}
			for step := 0; step < count && base >= 0; step++ {
				base = bases[base]
			}
			ends = ends && base < 0
		}
		if _, err := parse(name, []byte(text.String())); ends {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, "is a cycle")
		}
	})
}

func FuzzParse(f *testing.F) {
	every, err := os.ReadFile("testdata/every-key.toml")
	require.NoError(f, err)
	f.Add(every)
	f.Add([]byte(oneWatch + "schedule = 'TZ=UTC @every 1h'"))
	f.Fuzz(func(t *testing.T, data []byte) {
		config, err := parse(name, data)
		if err != nil {
			require.ErrorContains(t, err, name)
			return
		}
		assert.True(t, filepath.IsAbs(config.StateDir))
		for _, watch := range config.Watches {
			assert.Contains(t, config.Suites, watch.Shipped)
			if !watch.Upstream {
				assert.Contains(t, config.Suites, watch.Incoming)
			}
			_, err := cron.ParseStandard(watch.Schedule)
			assert.NoError(t, err)
		}
	})
}
