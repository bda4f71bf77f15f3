package install

import (
	"fmt"
	"slices"

	"lilygate/internal/run/scriptlog"
)

// fault is a way in which a script did not run to its end.
type fault struct {
	// pkg and script are empty if dpkg itself failed.
	pkg, script string
	// argument is the script's first.
	argument string
	text     string
	// stalled says that it passed a limit, for which no missing dependency is an excuse.
	stalled bool
	// excused says that the old version could not be installed on the system that was to be upgraded.
	excused bool
}

func hasFailed(r scriptlog.Record) bool {
	return r.Broken != "" || slices.ContainsFunc(r.Runs, func(run scriptlog.Run) bool { return run.Failure != "" })
}

func (h history) hasStalled() bool {
	return h.Life.Stalled || h.Before.Stalled || h.Upgrade.Stalled ||
		slices.ContainsFunc(slices.Concat(h.Life.Runs, h.Before.Runs, h.Upgrade.Runs), func(run scriptlog.Run) bool { return run.Stalled })
}

// faults leaves out those of the old scripts, which dpkg calls in an upgrade too.
func (h history) faults(g group) (faults []fault) {
	for i, record := range []scriptlog.Record{h.Life, h.Upgrade} {
		excused := i > 0 && hasFailed(h.Before)
		for _, run := range record.Runs {
			if run.Stalled || run.Failure != "" && g.ships(run) {
				faults = append(faults, fault{
					pkg: run.Package, script: run.Script, argument: first(run.Args), stalled: run.Stalled, excused: excused,
					text: fmt.Sprintf("the %s of %s %s %s", run.Script, run.Package, run.Failure, when(run, g)),
				})
			}
		}
		if record.Broken != "" {
			faults = append(faults, fault{text: "dpkg " + record.Broken, stalled: record.Stalled, excused: excused})
		}
	}
	for _, b := range g {
		for _, name := range scriptNames {
			isIt := func(run scriptlog.Run) bool { return run.Package == b.Name && run.Script == name }
			if _, has := b.Scripts[name]; has && !slices.ContainsFunc(h.Life.Runs, isIt) {
				faults = append(faults, fault{pkg: b.Name, script: name, text: fmt.Sprintf("the %s of %s is never started", name, b.Name)})
			}
		}
	}
	return faults
}

// ships reports whether a script that ran is one of the group's.
func (g group) ships(run scriptlog.Run) bool {
	return slices.ContainsFunc(g, func(b binary) bool { return b.Name == run.Package && b.Scripts[run.Script].Digest == run.Digest })
}

// isLike reports whether a fault of the old version's excuses this one. The package may have been renamed.
func (f fault) isLike(old fault, older group) bool {
	return (old.pkg == f.pkg || !older.has(f.pkg)) && old.script == f.script && old.argument == f.argument && old.stalled == f.stalled
}

func first(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// when completes "the script does so ...".
func when(run scriptlog.Run, g group) string {
	switch first(run.Args) {
	case "triggered":
		return "when its trigger is fired"
	case "reconfigure":
		return "when the package is reconfigured"
	case "remove":
		return "when the package is removed"
	case "purge":
		return "when the package is purged"
	}
	if len(run.Args) < 2 || run.Args[1] == "" {
		return "when the package is installed"
	}
	if slices.ContainsFunc(g, func(b binary) bool { return b.Name == run.Package && b.Version == run.Args[1] }) && g.ships(run) {
		return "when the package is reinstalled"
	}
	return "when the package is upgraded"
}
