package chroot

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/report"
)

func TestAChrootOfTooManyPackagesIsRefused(t *testing.T) {
	c := Chroot{offered: []report.Dependency{{Name: "a", Version: "1"}}}
	_, err := c.identify(t.Context(), strings.Repeat("installed a 1 all\n", maxPackages+1))
	assert.ErrorContains(t, err, "more than 20000 packages")
}
