package diff

import (
	"fmt"
	"os"
	"path"
	"time"

	"lilygate/internal/run/sandbox"
)

// A sandbox has the source trees here.
const (
	OldDir = "/old/tree"
	NewDir = "/new/tree"
)

// Trees is the two source trees, and a root with diff(1) to compare them in.
type Trees struct {
	Root []sandbox.Layer
	// Older is empty for a package with no earlier version.
	Older, Newer sandbox.Layer
}

// Spec is that of a sandbox in which to read them.
func (t Trees) Spec(limit time.Duration) sandbox.Spec {
	spec := sandbox.Spec{Root: t.Root, Mounts: []sandbox.Mount{{Layer: t.Newer, At: path.Dir(NewDir)}}, Limits: sandbox.Limits{Time: limit}}
	if t.Older != "" {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Layer: t.Older, At: path.Dir(OldDir)})
	}
	return spec
}

// maxFileSize is the largest file that is read or compared by line. SQLite's amalgamation has 9 MiB.
const maxFileSize = 64 << 20

var errLarge = fmt.Errorf("is larger than the limit of %d MiB", maxFileSize>>20)

// ReadFile reads a file of a tree, unless it is too large. The error completes "the file ...".
func ReadFile(name string) ([]byte, error) {
	if info, err := os.Stat(name); err == nil && info.Size() > maxFileSize {
		return nil, errLarge
	}
	return os.ReadFile(name)
}
