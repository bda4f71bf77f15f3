package digest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/digest"
)

const abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

func TestOfIsSHA256(t *testing.T) {
	assert.Equal(t, digest.Digest(abc), digest.Of([]byte("abc")))
	assert.Equal(t, "ba7816bf8f01", digest.Of([]byte("abc")).Short())
}

func TestKeyKeepsPartsApart(t *testing.T) {
	assert.NotEqual(t, digest.Key("ab", "c"), digest.Key("a", "bc"))
	assert.NotEqual(t, digest.Key("a"), digest.Key("a", ""))
}

func TestParse(t *testing.T) {
	got, err := digest.Parse(strings.ToUpper(abc))
	require.NoError(t, err)
	assert.Equal(t, digest.Digest(abc), got)

	for _, bad := range []string{"", abc[:62], abc + "00", "../" + abc[3:]} {
		_, err := digest.Parse(bad)
		assert.ErrorContains(t, err, "64 hexadecimal digits")
	}
}
