package upkeep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
	"lilygate/internal/state/cache"
	"lilygate/internal/state/config"
	"lilygate/internal/state/statedir"
	"lilygate/internal/state/store"
)

// Collected says what garbage collection removed.
type Collected struct {
	store.Expired
	cache.Evicted
}

func (c Collected) String() string {
	return fmt.Sprintf("removed %s, the evidence of %d, the corpora of %s, and %s",
		report.Counted(c.Reports, "report"), c.Evidence, report.Counted(c.Corpora, "release"), c.Evicted)
}

// Collect removes what has passed the retention limits as of now. Campaigns may
// run meanwhile: nothing that one of them has used is removed.
func Collect(ctx context.Context, state *statedir.State, keep config.Retention, now time.Time) (c Collected, err error) {
	cutoffs := store.Cutoffs{Evidence: now.Add(-keep.Evidence), Corpora: now.Add(-keep.Corpora)}
	if keep.Reports > 0 {
		cutoffs.Reports = now.Add(-keep.Reports)
	}
	// On a full disk the database cannot change, and the cache must still be cut.
	var expireErr error
	if c.Expired, expireErr = state.Store.Expire(cutoffs); expireErr != nil {
		c.Expired = store.Expired{}
	}
	c.Evicted, err = state.Trim(ctx, keep, now, func() (cache.Claims, error) {
		held, err := state.Store.Held()
		holds := func(file digest.Digest) bool { return held.Needed[file] != "" || held.Wanted[file] }
		return cache.Claims{Holds: holds, Discarded: held.Discarded}, err
	})
	return c, errors.Join(err, expireErr, removeStrayCopies(state.Dir, now))
}

// copyPattern names the copies of the database that backup and restore work on.
const copyPattern = "copy-*.db"

// removeStrayCopies removes those that a killed command left.
func removeStrayCopies(dir string, now time.Time) error {
	const longestCommand = 48 * time.Hour
	names, err := fs.Glob(os.DirFS(dir), copyPattern)
	for _, name := range names {
		if info, statErr := os.Stat(filepath.Join(dir, name)); statErr == nil && now.Sub(info.ModTime()) > longestCommand {
			err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
		}
	}
	return err
}
