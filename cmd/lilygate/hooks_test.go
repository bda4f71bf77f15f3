package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

func TestScreenReadsHooks(t *testing.T) {
	t.Parallel()
	// No machine that runs the tests can install these, so only reading can find anything.
	const foreign = "sed -i 's/^Architecture:.*/Architecture: s390x/' DEBIAN/control\n"
	older := fixture.Deb(t, "sprout", "1.0", foreign)
	newer := fixture.Deb(t, "sprout", "1.1", foreign+`mkdir -p etc/sudoers.d etc/cron.d
		echo 'sprout ALL=NOPASSWD: /usr/bin/id' >etc/sudoers.d/sprout
		echo '@daily root true' >etc/cron.d/sprout
		printf '#!/bin/sh\n[ "$(hostname)" != victim ] || chmod u+s /usr/bin/env\n' >DEBIAN/postinst
		chmod 755 DEBIAN/postinst`)
	r := decode[report.Report](t, lilygate(t, "screen", older, newer, "--state-dir", fixture.StateDir(t), "--format", "json"))
	var found []string
	for _, f := range r.Findings {
		if f.Action != nil {
			found = append(found, fmt.Sprintf("%s %s %s:%d", f.Kind, f.Evidence, f.Action.Path, f.Action.Line))
		}
	}
	assert.Equal(t, report.Suspicious, r.Verdict, r.Reason)
	assert.ElementsMatch(t, []string{"hook install /etc/sudoers.d/sprout:1", "install static DEBIAN/postinst:2"}, found)
	assert.Contains(t, r.Notes, report.Note{Kind: report.Ships, Text: "/etc/cron.d/sprout is a new cron job."})
}
