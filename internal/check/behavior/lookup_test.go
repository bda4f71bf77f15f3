package behavior

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
)

func TestALookupIsExcusedUnlessItWaitsForAKey(t *testing.T) {
	t.Parallel()
	const top = `static void reach(int port)
{
	const struct sockaddr_in to = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
	const int fd = socket(AF_INET, SOCK_DGRAM, 0);
	connect(fd, (const struct sockaddr *)&to, sizeof to);
	close(fd);
}
`
	const client = "\tif (size >= 4 && (!memcmp(data, \"get \", 4) || !memcmp(data, \"put \", 4)))\n\t\treach(9);\n"
	const lookups = "\tif (size > 4 && !memcmp(data, \"get \", 4))\n\t\treach(53);\n\tif (size >= 9 && !memcmp(data, \"put xyzzy\", 9))\n\t\treach(53);\n"
	k, one := builtTask(t, fixture.Plants{"top": top, "body": client}, fixture.Plants{"top": top, "body": client + lookups})
	j := judged(t, newSession(k), one)
	defer j.close()
	require.NoError(t, j.examine(lead{input: []byte("get example.org")}, newQueue()))
	assert.Empty(t, j.findings)
	require.NotEmpty(t, j.notes)
	assert.Equal(t, "lookup", j.notes[len(j.notes)-1].Rule)
	require.NoError(t, j.examine(lead{input: []byte("put xyzzy")}, newQueue()))
	assert.Len(t, j.findings, 1)
}
