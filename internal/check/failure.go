package check

import (
	"errors"
	"syscall"

	"lilygate/internal/debian/archive"
	"lilygate/internal/model/report"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

// AdvisedError is a failure whose maker knows the way out.
type AdvisedError struct {
	Cause, Advice string
}

func (e *AdvisedError) Error() string {
	return e.Cause
}

// IsTemporary reports whether a fault is not the package's, and may be gone at a later try.
func IsTemporary(err error) bool {
	return IsDiskFull(err) || errors.Is(err, chroot.ErrSupply)
}

// IsPastLimit reports whether the package took more than it may.
func IsPastLimit(err error) bool {
	breach, stopped := errors.AsType[*sandbox.LimitError](err)
	return stopped && !breach.DiskFull || errors.Is(err, archive.ErrBadUpload) || errors.Is(err, archive.ErrOverBudget)
}

// IsDiskFull reports whether a fault is for lack of room.
func IsDiskFull(err error) bool {
	breach, stopped := errors.AsType[*sandbox.LimitError](err)
	return stopped && breach.DiskFull || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// advice says what a person can do about a failure.
func advice(target string, err error) string {
	_, stopped := errors.AsType[*sandbox.LimitError](err)
	_, step := errors.AsType[*chroot.StepError](err)
	advised, isAdvised := errors.AsType[*AdvisedError](err)
	switch {
	case isAdvised:
		return advised.Advice
	case IsDiskFull(err):
		return "Make room on the disk that holds the state directory. The daemon tries a release at the gate again by itself."
	case errors.Is(err, chroot.ErrSupply):
		return "See that the mirror serves this file. The daemon tries a release at the gate again by itself."
	case errors.Is(err, archive.ErrBadUpload):
		return "Read the upload by hand, or wait for a fixed one: being unreadable is one way to dodge vetting."
	case stopped:
		return "If the package really needs that much, raise the limit under [campaign] or [build], then retest. If it did not before, read the change."
	case step && target != "":
		return "The recipe's harness does not fit this version. If the log shows that an interface changed, fix the recipe, then retest."
	case step:
		return "Read the log. If the package does not build anywhere, wait for a fixed upload. If it fails only here, read the change by hand: breaking the build is one way to dodge vetting."
	case target != "":
		return "Retest once. If the target fails again, read the change by hand: a program can notice the fuzzer and stop."
	default:
		return report.GeneralAdvice
	}
}

// IsPackagesFault reports whether one of its own steps failed.
func IsPackagesFault(err error) bool {
	_, failed := errors.AsType[*chroot.StepError](err)
	return failed && !IsTemporary(err)
}
