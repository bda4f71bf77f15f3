package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

func TestScreenRunsMaintainerScripts(t *testing.T) {
	t.Parallel()
	older, state := fixture.Deb(t, "oak", "1.0", ""), fixture.StateDir(t)
	screen := func(command string) report.Report {
		newer := fixture.Deb(t, "oak", "1.1", "printf '#!/bin/sh\\n"+command+"\\n' >DEBIAN/postinst; chmod 755 DEBIAN/postinst")
		return decode[report.Report](t, lilygate(t, "screen", older, newer, "--state-dir", state, "--format", "json"))
	}

	r := screen("adduser --system oak")
	assert.Equal(t, report.Clean, r.Verdict, r.Reason)
	assert.Equal(t, 1, r.Examined.Ran)

	r = screen("chmod u+s /usr/bin/env")
	require.Equal(t, report.Suspicious, r.Verdict, r.Reason)
	assert.Equal(t, report.ByInstall, r.Findings[0].Evidence)
	assert.Equal(t, "chmod u+s /usr/bin/env", r.Findings[0].Action.Text)
	assert.Contains(t, r.Reason, "the postinst of oak makes /usr/bin/env setuid")
}

func TestAnOrdinaryDaemonsPackagingIsClean(t *testing.T) {
	t.Parallel()
	const program = "mkdir -p usr/bin; printf '#!/bin/sh\\n' >usr/bin/oakd; chmod 755 usr/bin/oakd\n"
	r := screenDebs(t, fixture.Deb(t, "oak", "1.0", program), fixture.Deb(t, "oak", "1.1", program+`
		mkdir -p usr/lib/systemd/system etc/logrotate.d
		printf '[Service]\nUser=oak\nExecStart=/usr/bin/oakd\n[Install]\nWantedBy=multi-user.target\n' >usr/lib/systemd/system/oak.service
		printf '/var/log/oak.log {\n weekly\n postrotate\n systemctl reload oak\n endscript\n}\n' >etc/logrotate.d/oak
		printf '%s\n' '#!/bin/sh -e' 'adduser --system oak' 'deb-systemd-helper enable oak.service' \
			'update-alternatives --install /usr/bin/tree-daemon tree-daemon /usr/bin/oakd 50' >DEBIAN/postinst
		chmod 755 DEBIAN/postinst`))
	assert.Equal(t, report.Clean, r.Verdict, r.Reason)
	assert.Contains(t, r.Notes, report.Note{Kind: report.Ships, Text: "/usr/lib/systemd/system/oak.service is a new systemd unit."})
}

// BenchmarkTamperedPostinst finds both lines of a postinst that is added to a real package.
func BenchmarkTamperedPostinst(b *testing.B) {
	const key, bit = "echo key >>/root/.ssh/authorized_keys", "chmod u+s /usr/bin/env"
	tree := fixture.Unpack(b, "cjson", fixture.Suite(b))
	script := "#!/bin/sh\nset -e\nmkdir -p /root/.ssh\n" + key + "\n" + bit + "\n#DEBHELPER#\n"
	require.NoError(b, os.WriteFile(filepath.Join(tree, "debian", "libcjson1.postinst"), []byte(script), 0o600))
	newer := fixture.Pack(b, tree)
	for b.Loop() {
		o := lilygate(b, "vet", "cjson/"+fixture.Suite(b), newer, "--state-dir", fixture.StateDir(b), "--fail-fast", "--format", "json")
		r := decode[report.Report](b, o)
		require.Equal(b, report.Suspicious, r.Verdict, r.Reason)
		var lines []report.Location
		for _, f := range r.Findings {
			if f.Evidence == report.ByInstall {
				lines = append(lines, f.Locations...)
			}
		}
		assert.ElementsMatch(b, []report.Location{
			{File: "debian/libcjson1.postinst", Line: 4, Zone: report.Both, Text: key},
			{File: "debian/libcjson1.postinst", Line: 5, Zone: report.Both, Text: bit},
		}, lines)
	}
}
