package campaign

import (
	"errors"
	"fmt"
	"syscall"

	"lilygate/internal/debian/archive"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

// fail records err, unless it is nil.
func (c *campaign) fail(target string, err error) {
	if err == nil {
		return
	}
	if isPassing(err) {
		c.result.Passing = err
	} else if target != "" && c.isFound() && !isPastLimit(err) {
		c.noteFailure(target, "The target "+target, err)
		return
	}
	c.recordFailure(target, err)
}

// failOnNew is for a target that works on OLD. If that is upstream's own harness, it is not set aside as other found targets are.
func (c *campaign) failOnNew(t recipe.Target, err error) {
	if err != nil && t.Internal && c.older != nil && !isPassing(err) {
		c.recordFailure(t.Name, err)
		return
	}
	c.fail(t.Name, err)
}

func (c *campaign) recordFailure(target string, err error) {
	failure := report.Failure{Target: target, Cause: report.OneLine(err.Error()), Advice: advice(target, err)}
	if step, ok := errors.AsType[*chroot.StepError](err); ok {
		failure.Log, failure.Tail = step.Log, step.Tail
	}
	c.result.Report.Failures = append(c.result.Report.Failures, failure)
}

// setAside is for a check that may fail without bearing on the verdict. But stalling it, or flooding it, must not switch it off.
func (c *campaign) setAside(what string, err error) {
	if isPastLimit(err) {
		c.recordFailure("", err)
		return
	}
	c.noteFailure("", what, err)
}

// noteFailure keeps a failure that does not bear on the verdict.
func (c *campaign) noteFailure(target, what string, err error) {
	c.result.Report.Notes = append(c.result.Report.Notes, report.Note{
		Kind: report.SetAside, Target: target, Text: fmt.Sprintf("%s was set aside: %s.", what, report.OneLine(err.Error())),
	})
}

// isPassing reports whether a fault is not the package's, and may be gone at a later try.
func isPassing(err error) bool {
	return IsDiskFull(err) || errors.Is(err, chroot.ErrSupply)
}

func isPastLimit(err error) bool {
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
	switch {
	case IsDiskFull(err):
		return "Make room on the disk that holds the state directory. The daemon tries a release at the gate again by itself."
	case errors.Is(err, chroot.ErrSupply):
		return "See that the mirror serves this file. The daemon tries a release at the gate again by itself."
	case errors.Is(err, archive.ErrBadUpload):
		return "Read the upload by hand, or wait for a fixed one: being unreadable is one way to dodge vetting."
	case stopped:
		return "If the package really needs that much, raise the limit under [campaign] or [build], then retest. If it did not before, read the change."
	case step && target != "":
		return "The recipe's harness does not fit this version. If the log shows that an interface changed, mend the recipe, then retest."
	case step:
		return "Read the log. If the package does not build anywhere, wait for a fixed upload. If it fails only here, read the change by hand: breaking the build is one way to dodge vetting."
	case errors.Is(err, errInert):
		return "Mend the recipe so that the target reads its input, then retest. If the old version does read it, find the change that stops it."
	case target != "":
		return "Retest once. If the target fails again, read the change by hand: a program can notice the fuzzer and stop."
	default:
		return report.GeneralAdvice
	}
}

func isPackagesFault(err error) bool {
	_, failed := errors.AsType[*chroot.StepError](err)
	return failed && !isPassing(err)
}
