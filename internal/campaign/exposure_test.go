package campaign

import (
	"archive/tar"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
	"lilygate/internal/run/manifest"
)

func TestExposure(t *testing.T) {
	for _, c := range []struct {
		path                string
		kind                byte
		mode                int64
		privileged, listens bool
	}{
		{"/usr/bin/plain", tar.TypeReg, 0o755, false, false},
		{"/usr/bin/setgid", tar.TypeReg, 0o2755, true, false},
		{"/var/games", tar.TypeDir, 0o2775, false, false},
		{"/lib/systemd/system/a.service", tar.TypeReg, 0o644, true, false},
		{"/usr/lib/systemd/user/a.service", tar.TypeReg, 0o644, false, false},
		{"/usr/lib/systemd/system/a.socket", tar.TypeReg, 0o644, false, true},
		{"/etc/cron.daily/a", tar.TypeReg, 0o755, true, false},
		{"/usr/lib/x86_64-linux-gnu/security/pam_a.so", tar.TypeReg, 0o644, true, false},
		{"/usr/lib/x86_64-linux-gnu/libnss_a.so.2", tar.TypeReg, 0o644, true, false},
	} {
		privileged, listens := exposureOf(manifest.Manifest{{Name: manifest.Name{Path: c.path}, Type: c.kind, Mode: c.mode}}, nil)
		assert.Equal(t, [2]bool{c.privileged, c.listens}, [2]bool{privileged, listens}, c.path)
	}
	_, listens := exposureOf(nil, []report.CapabilityRow{{Capability: capability.Listen, New: 1}})
	assert.True(t, listens)
}
