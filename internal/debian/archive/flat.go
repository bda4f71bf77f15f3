package archive

import (
	"context"
	"fmt"
	"net/http"

	"lilygate/internal/debian/dists"

	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
)

// noSuite returns the error for a suite that has no Release file. If a flat
// repository is there instead, it says what to write. That one is not simply
// read, since a mirror could then put it in the place of any suite.
func (c *Client) noSuite(ctx context.Context, suite dists.Suite, cause error) error {
	var guesses []string
	// A suite that is looked for on the host's mirror is often missing, and never flat.
	if !dists.IsFlat(suite.Name) && !suite.SkipMissingComponents {
		guesses = []string{"./", suite.Name + "/"}
	}
	for _, dist := range guesses {
		if c.hasFlatRelease(ctx, dists.Suite{Name: dist, URI: suite.URI}) {
			return fmt.Errorf("%w under dists/, but there is a flat repository; set dist = %q, and no components",
				ErrNoSuite, dist)
		}
	}
	if statusOf(cause) == http.StatusForbidden {
		return fmt.Errorf("%w, or no access to it: %w", ErrNoSuite, cause)
	}
	return fmt.Errorf("%w: %w", ErrNoSuite, cause)
}

// hasFlatRelease checks no signature, since it only chooses the advice.
func (c *Client) hasFlatRelease(ctx context.Context, suite dists.Suite) bool {
	for _, name := range []string{"InRelease", "Release"} {
		text, err := c.get(ctx, suite, suite.File(name), maxReleaseSize)
		if err != nil {
			continue
		}
		if block, _ := clearsign.Decode(text); block != nil {
			text = block.Plaintext
		}
		r, err := parseRelease(text)
		return err == nil && r.isFlat()
	}
	return false
}
