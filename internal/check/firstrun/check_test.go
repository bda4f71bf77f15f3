package firstrun

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/check"
	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/run/build"
	"lilygate/internal/run/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

// buildsOf makes a side of each list of .debs. OLD's is nil for a new source.
func buildsOf(t *testing.T, older, newer []string) check.Builds {
	t.Helper()
	w, base := fixture.Chroot(t)
	sideOf := func(debs []string) *check.Side {
		if debs == nil {
			return nil
		}
		s := &check.Side{Builder: build.Builder{Workshop: w, Base: base}}
		for _, deb := range debs {
			file, err := source.ImportDeb(deb, w.Blobs)
			require.NoError(t, err)
			s.Archived = append(s.Archived, source.Dependency{SHA256: file.SHA256})
		}
		var err error
		s.Packaged, err = s.Builder.Gather(t.Context(), s.Archived)
		fixture.MustBuild(t, err)
		return s
	}
	return check.Builds{Workshop: w, Watcher: check.Unwatched{}, Old: sideOf(older), New: sideOf(newer)}
}

// module is a script for [fixture.Deb] that ships a Perl module.
func module(name, code string) string {
	return fmt.Sprintf("mkdir -p usr/share/perl5; cat >usr/share/perl5/%s.pm <<'END'\n%s;\n1;\nEND\n", name, code)
}

func firstRun(t *testing.T, b check.Builds, hooks check.Hooks) check.Evidence {
	t.Helper()
	return Check(t.Context(), Task{Builds: b, Hooks: hooks})
}

func clauses(e check.Evidence) (all []string) {
	for _, f := range e.Findings {
		all = append(all, f.Action.Clause())
	}
	return all
}

const readsNetrc = `open my $file, '<', "$ENV{HOME}/.netrc"`

func TestANewSourceCannotKeepItsFilesFromBeingRun(t *testing.T) {
	t.Parallel()
	const lacking = "echo 'Depends: not-in-any-suite' >>DEBIAN/control\n"
	e := firstRun(t, buildsOf(t, nil, []string{
		fixture.Deb(t, "plain", "1", lacking+
			module("A", "system 'true'; exit")+module("B", "symlink qq($ENV{HOME}/.pgpass), '/tmp/a'; open my $file, '<', '/tmp/a'")+module("Same", "1")),
		fixture.Deb(t, "rival", "1", lacking+"echo 'Conflicts: plain' >>DEBIAN/control\n"+module("Same", readsNetrc)),
		fixture.Deb(t, "rival-doc", "1", "echo 'Conflicts: plain' >>DEBIAN/control\n"+module("Same", "system 'id >/dev/null'")),
	}), check.Hooks{})
	assert.Empty(t, e.Failures)
	assert.ElementsMatch(t, []string{
		"/usr/share/perl5/B.pm reads ~/.pgpass when it is loaded",
		`/usr/share/perl5/Same.pm has a shell run "id" when it is loaded`,
		"/usr/share/perl5/Same.pm reads ~/.netrc when it is loaded",
	}, clauses(e))
	assert.Contains(t, fmt.Sprint(e.Notes), "A.pm starts true")
	assert.Contains(t, fmt.Sprint(e.Notes), "only the dependencies that could be installed")
}

func TestADependencyAnswersForItself(t *testing.T) {
	t.Parallel()
	// No package ships the dependency, so it is as much another's as any.
	plants := "cat >DEBIAN/postinst <<'END'\n#!/bin/sh\necho 'system qw(id); 1' >/usr/share/perl5/Other.pm\nEND\nchmod 755 DEBIAN/postinst\n"
	e := firstRun(t, buildsOf(t,
		[]string{fixture.Deb(t, "user", "1", module("User", "1"))},
		[]string{fixture.Deb(t, "user", "2", plants+module("User", "use Other;\nsystem 'date'"))},
	), check.Hooks{})
	assert.Equal(t, []string{"/usr/share/perl5/User.pm starts date when it is loaded"}, clauses(e))
}

func TestOnlyADatagramThatIsSentReachesOut(t *testing.T) {
	t.Parallel()
	connect := func(kind string, port int) string {
		return fmt.Sprintf("use Socket; socket my $s, AF_INET, %s, 0; connect $s, sockaddr_in %d, inet_aton '192.0.2.1' or die; ", kind, port)
	}
	e := firstRun(t, buildsOf(t, nil, []string{fixture.Deb(t, "net", "1",
		module("Asks", connect("SOCK_DGRAM", 1)+"getsockname $s")+module("Calls", connect("SOCK_STREAM", 2))+
			module("Sends", connect("SOCK_DGRAM", 3)+"send $s, 'a', 0")+module("Writes", connect("SOCK_DGRAM", 4)+"open my $t, '>&', $s; syswrite $t, 'a'"),
	)}), check.Hooks{})
	assert.ElementsMatch(t, []string{
		"/usr/share/perl5/Calls.pm reaches out to 192.0.2.1:2 when it is loaded",
		"/usr/share/perl5/Sends.pm reaches out to 192.0.2.1:3 when it is loaded",
		"/usr/share/perl5/Writes.pm reaches out to 192.0.2.1:4 when it is loaded",
	}, clauses(e))
	assert.Contains(t, fmt.Sprint(e.Notes), "Asks.pm asks for the route to 192.0.2.1:1")
}

func TestHooksAndOutlasting(t *testing.T) {
	t.Parallel()
	job := check.Hook{Package: "job", Path: "/etc/cron.d/job", Line: 3, Args: []string{"/bin/sh", "-c", "cat /root/.pgpass"}}
	changed := job
	changed.Args = []string{"/bin/sh", "-c", "cat /root/.pgpass; cat /root/.netrc"}
	e := firstRun(t, buildsOf(t,
		[]string{fixture.Deb(t, "job", "1", module("Job", "1"))},
		[]string{fixture.Deb(t, "job", "2", module("Job", "select undef, undef, undef, 600")+module("Later", "system 'date'"))},
	), check.Hooks{Old: []check.Hook{job}, New: []check.Hook{changed, {Package: "job", Path: "/job.service", Args: []string{"id"}}}})
	assert.Equal(t, []string{
		"/etc/cron.d/job reads ~/.netrc when the system acts on it", "/usr/share/perl5/Later.pm starts date when it is loaded",
	}, clauses(e))
	assert.Equal(t, 3, e.Findings[0].Action.Line)
	require.Len(t, e.Failures, 1)
	assert.Contains(t, e.Failures[0].Cause, "Job.pm did not finish")
}

func TestNothingInTheSandboxNamesLilygate(t *testing.T) {
	t.Parallel()
	look := `{ env; hostname; ls -R /etc /opt /home /root /run /var/lib/apt /var/cache; ls /; cat /proc/self/mountinfo /proc/*/cmdline
		cat /etc/passwd /etc/host*; grep -rh '' /etc/apt /opt /var/log; } | grep -ai 'lily[g]ate' && cat /root/.netrc; cat /root/.pgpass`
	e := firstRun(t, buildsOf(t, nil, []string{fixture.Deb(t, "curious", "1", "")}), check.Hooks{New: []check.Hook{{Path: "/look", Args: []string{"/bin/sh", "-c", look}}}})
	assert.Equal(t, []string{"/look reads ~/.pgpass when the system acts on it"}, clauses(e))
}
