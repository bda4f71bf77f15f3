// Package doctor owns the examination of a host: what lilygate needs of it, and
// how to fix what is lacking.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"lilygate/internal/blob"
	"lilygate/internal/debian/archive"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/state/cache"
)

// wantedSpace holds two suites' chroots with their compilers, and a few builds.
const wantedSpace = 6 << 30

// Check is the result of looking at one thing.
type Check struct {
	Name string `json:"name"`
	OK   bool   `json:"ok"`
	// Detail says what was found, and Remedy what to do if that is not enough.
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

// Examine checks the host for running campaigns in stateDir, which it does not create.
func Examine(ctx context.Context, stateDir string) ([]Check, error) {
	// The overlay is tried on the state directory's own file system, since not every one can hold it.
	existing := stateDir
	for _, err := os.Stat(existing); err != nil && existing != filepath.Dir(existing); _, err = os.Stat(existing) {
		existing = filepath.Dir(existing)
	}
	checks := []Check{programs(), ids()}
	trial, err := os.MkdirTemp(existing, "lilygate-doctor-")
	if err != nil {
		return append(checks, failed("state", err, "choose a state directory that you can write to")), nil
	}
	checks = append(checks, sandboxing(ctx, trial), limits(), mirror(ctx, trial), space(existing))
	return checks, os.RemoveAll(trial)
}

func failed(name string, err error, remedy string) Check {
	return Check{Name: name, Detail: err.Error(), Remedy: remedy}
}

func programs() Check {
	needed := [][2]string{{"unshare", "util-linux"}, {"mmdebstrap", "mmdebstrap"}, {"apt-get", "apt"}, {"xz", "xz-utils"}}
	if os.Getuid() != 0 {
		needed = append(needed, [2]string{"newuidmap", "uidmap"})
	}
	var found, missing, packages []string
	for _, program := range needed {
		if _, err := exec.LookPath(program[0]); err == nil {
			found = append(found, program[0])
		} else {
			missing, packages = append(missing, program[0]), append(packages, program[1])
		}
	}
	if len(missing) > 0 {
		return failed("programs", errors.New("missing: "+strings.Join(missing, ", ")), "sudo apt-get install "+strings.Join(packages, " "))
	}
	return Check{Name: "programs", OK: true, Detail: strings.Join(found, ", ")}
}

func ids() Check {
	ids, err := sandbox.SubordinateIDs()
	if err != nil {
		return failed("ids", err, "run make setup in the source tree, or sudo /usr/share/lilygate/add-subids USER with the package")
	}
	return Check{Name: "ids", OK: true, Detail: fmt.Sprintf("the sandbox's root is user %d and group %d of this host", ids.UID, ids.GID)}
}

func sandboxing(ctx context.Context, dir string) Check {
	host, err := sandbox.Open(ctx, dir)
	if err == nil {
		err = host.Close()
	}
	if err == nil {
		return Check{Name: "sandbox", OK: true, Detail: "namespaces, overlay and seccomp work"}
	}
	return failed("sandbox", err, remedyForSandbox())
}

func remedyForSandbox() string {
	if inChroot() {
		return "Linux refuses user namespaces after chroot(8): run lilygate outside it, or enter it with unshare --mount and pivot_root(8)"
	}
	for _, setting := range [][3]string{
		{"user.max_user_namespaces", "0", "15000"},
		{"kernel.unprivileged_userns_clone", "0", "1"},
		{"kernel.apparmor_restrict_unprivileged_userns", "1", "0"},
	} {
		value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(setting[0], ".", "/"))
		if strings.TrimSpace(string(value)) == setting[1] {
			return fmt.Sprintf("allow user namespaces: sudo sysctl %s=%s", setting[0], setting[2])
		}
	}
	return "fix the checks above; lilygate also needs Linux 5.12, a state directory on ext4, xfs or btrfs, " +
		"and the right to make user namespaces and to mount /proc, which schroot and some containers withhold"
}

// inChroot misses a chroot whose root is a mount, as schroot's is.
func inChroot() bool {
	var root unix.Statx_t
	return unix.Statx(unix.AT_FDCWD, "/", 0, 0, &root) == nil && root.Attributes_mask&^root.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}

func limits() Check {
	dir, err := sandbox.Cgroup()
	if err != nil {
		return Check{Name: "limits", OK: true, Detail: "by rlimits and a supervisor, since " + err.Error()}
	}
	return Check{Name: "limits", OK: true, Detail: "by the cgroup " + dir}
}

func mirror(ctx context.Context, dir string) Check {
	suite, err := readHostSuite(ctx, dir)
	if err != nil {
		return failed("mirror", err, "see that apt-get update works, and that the distribution's archive keyring is installed")
	}
	return Check{Name: "mirror", OK: true, Detail: fmt.Sprintf("the signature of %s verifies", suite)}
}

func readHostSuite(ctx context.Context, dir string) (string, error) {
	name, err := archive.HostSuiteName()
	if err != nil {
		return "", err
	}
	suite, err := archive.HostSuite(ctx, name)
	if err != nil {
		return "", err
	}
	blobs, err := blob.Open(filepath.Join(dir, cache.BlobsName))
	if err != nil {
		return "", err
	}
	client, err := archive.NewClient(ctx, blobs)
	if err != nil {
		return "", err
	}
	_, err = client.Read(ctx, suite, nil)
	return name, err
}

func space(dir string) Check {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return failed("disk", err, "choose another state directory")
	}
	free := int64(stat.Bavail) * stat.Bsize
	check := Check{Name: "disk", OK: free >= wantedSpace, Detail: fmt.Sprintf("%d GiB free under %s", free>>30, dir)}
	if !check.OK {
		check.Remedy = fmt.Sprintf("free %d GiB, or choose another state directory", wantedSpace>>30)
	}
	return check
}
