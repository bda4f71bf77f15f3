package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

func TestANewSourceWhoseBuildCallsOutIsHeld(t *testing.T) {
	t.Parallel()
	s := newSite(t, watchSprout)
	// The name server is the sandbox's own loopback.
	s.Publish("incoming", fixture.Sprout(t, "1.0", fixture.Plants{"rules": "\tbash -c 'echo >/dev/udp/127.0.0.1/53'\n"}))
	r := s.one(report.Suspicious)
	assert.Equal(t, "The build of 1.0 tries to reach a name server. No honest package needs that.", r.Reason)
	require.NotEmpty(t, r.Findings[0].Locations)
	assert.Contains(t, r.Findings[0].Locations[0].Text, "/dev/udp")
	assert.Equal(t, 1, s.run("reproduce", r.ID).status)
}
