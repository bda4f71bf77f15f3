package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
)

// idCount is how many users and groups a sandbox has.
const idCount = 65536

// rootFallback starts the range that root takes when it has none of its own.
// It lies above the ranges that useradd and systemd hand out.
const rootFallback = 0x7000_0000

// IDs are the host's ids for the sandbox's user 0 and group 0.
type IDs struct {
	UID, GID uint32
}

// SubordinateIDs returns the ids that the calling user's sandboxes map.
func SubordinateIDs() (IDs, error) {
	uid := strconv.Itoa(os.Getuid())
	name := uid
	if account, err := user.LookupId(uid); err == nil {
		name = account.Username
	}
	var starts [2]uint32
	for i, path := range []string{"/etc/subuid", "/etc/subgid"} {
		table, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return IDs{}, err
		}
		start, found := findRange(string(table), name, uid)
		switch {
		case found:
			starts[i] = start
		case os.Getuid() == 0:
			starts[i] = rootFallback
		default:
			return IDs{}, fmt.Errorf("%s gives user %s no range of %d ids; as root, run usermod --add-subuids and --add-subgids with a free range", path, name, idCount)
		}
	}
	return IDs{UID: starts[0], GID: starts[1]}, nil
}

// findRange returns the start of the user's first range in a subuid(5) table
// that is large enough and leaves out the host's root.
func findRange(table, name, uid string) (uint32, bool) {
	for line := range strings.Lines(table) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) != 3 || (fields[0] != name && fields[0] != uid) {
			continue
		}
		start, startErr := strconv.ParseUint(fields[1], 10, 32)
		count, countErr := strconv.ParseUint(fields[2], 10, 32)
		if startErr == nil && countErr == nil && start > 0 && count >= idCount && start+idCount < 1<<32 {
			return uint32(start), true
		}
	}
	return 0, false
}

// mapInto gives the ids to the user namespace of process pid.
func (ids IDs) mapInto(ctx context.Context, pid int) error {
	for kind, start := range map[string]uint32{"uid": ids.UID, "gid": ids.GID} {
		mapping := fmt.Sprintf("0 %d %d", start, idCount)
		if os.Getuid() == 0 {
			if err := os.WriteFile(fmt.Sprintf("/proc/%d/%s_map", pid, kind), []byte(mapping), 0); err != nil {
				return fmt.Errorf("map the sandbox's ids: %w", err)
			}
			continue
		}
		tool := "new" + kind + "map"
		args := append([]string{strconv.Itoa(pid)}, strings.Fields(mapping)...)
		out, err := exec.CommandContext(ctx, tool, args...).CombinedOutput()
		if errors.Is(err, exec.ErrNotFound) {
			return fmt.Errorf("%s is missing; install the uidmap package", tool)
		} else if err != nil {
			return fmt.Errorf("%s: %w: %s", tool, err, bytes.TrimSpace(out))
		}
	}
	return nil
}
