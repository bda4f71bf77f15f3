package report_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
)

func TestTheTableFollowsAFileAcrossReleasesAndArchitectures(t *testing.T) {
	has := func(c capability.Capability, path string) report.Holder {
		return report.Holder{Capability: c, Path: path}
	}
	r := report.Report{Old: &report.Release{}, Capabilities: report.Tabulate(
		[]report.Holder{has(capability.Open, "/lib/x86_64-linux-gnu/liba.so.1.0"), has(capability.Exec, "/bin/a"), has(capability.Listen, "/bin/a")},
		[]report.Holder{
			has(capability.Open, "/usr/lib/x86_64-linux-gnu/liba.so.2"), has(capability.Open, "/usr/lib/aarch64-linux-gnu/liba.so.2"),
			has(capability.Exec, "/usr/bin/a"), has(capability.Exec, "/usr/bin/b"), has(capability.Network, "/usr/bin/b"),
		},
	)}
	assert.Equal(t, []report.CapabilityRow{
		{Capability: capability.Network, New: 1, Gained: 1, GainedBy: []string{"/usr/bin/b"}},
		{Capability: capability.Exec, Old: 1, New: 2, Gained: 1, GainedBy: []string{"/usr/bin/b"}},
		{Capability: capability.Listen, Old: 1, Lost: 1, LostBy: []string{"/bin/a"}},
		{Capability: capability.Open, Old: 1, New: 1},
	}, r.Capabilities)
	assert.Equal(t, "Capabilities: gains network; has exec in files that lacked it; loses listen.", r.CapabilityNews())
}
