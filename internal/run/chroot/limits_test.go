package chroot

import (
	"strings"
	"testing"

	"lilygate/internal/debian/source"

	"github.com/stretchr/testify/assert"
)

func TestAChrootOfTooManyPackagesIsRefused(t *testing.T) {
	c := Chroot{offered: []source.Dependency{{Name: "a", Version: "1"}}}
	_, err := c.identify(t.Context(), strings.Repeat("installed a 1 all\n", maxPackages+1))
	assert.ErrorContains(t, err, "more than 20000 packages")
}
