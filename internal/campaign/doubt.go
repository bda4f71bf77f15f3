package campaign

import (
	"bytes"

	"lilygate/internal/oracle"
	"lilygate/internal/trace"
)

// isWrongPassword is false in the paper's modes, which know nothing of passwords.
func (j *judge) isWrongPassword(input []byte) bool {
	_, typed, _ := bytes.Cut(input, []byte("\n"))
	return j.job.Mode == oracle.Default && j.target.Password != "" && !bytes.Contains(typed, []byte(j.target.Password))
}

// knowsCapabilities holds in the selective mode too, which the daemon picks for some releases by lot.
func (j *judge) knowsCapabilities() bool {
	return j.job.Mode == oracle.Default || j.job.Mode == oracle.Selective
}

func (j *judge) isRough() bool {
	return j.knowsCapabilities() && j.target.Rough
}

func (j *judge) isInterpreter() bool {
	return j.knowsCapabilities() && j.target.Interpreter
}

// capabilitiesOf returns none for a target that is judged by its profile alone. An
// interpreter is not, since starting a program is standard for it.
func (j *judge) capabilitiesOf(run trace.Trace, input []byte) oracle.Profile {
	if !j.isRough() && !j.isInterpreter() {
		return nil
	}
	return oracle.Capabilities(run, input)
}

// doubts reports whether OLD must be asked about an input.
func (j *judge) doubts(input []byte, run trace.Trace) bool {
	return j.isWrongPassword(input) && oracle.Succeeded(run) ||
		!oracle.Gains(j.capabilitiesOf(run, input), nil, j.capabilities).Empty() ||
		!j.isRough() && j.oracle.Doubts(oracle.Observe(run))
}

// differ returns what is suspicious about NEW's run on an input, given OLD's.
func (j *judge) differ(input []byte, newRun, oldRun trace.Trace) oracle.Difference {
	if j.isWrongPassword(input) {
		if bypass := oracle.Bypass(newRun, oldRun); !bypass.Empty() {
			return bypass
		}
	}
	had := j.capabilitiesOf(oldRun, input)
	if j.isRough() && oldRun.Ending != newRun.Ending && !oracle.Succeeded(oldRun) {
		// Where OLD stops short, what it does on the seeds is no gain.
		had = had.Join(j.shared)
	}
	if gains := oracle.Gains(j.capabilitiesOf(newRun, input), had, j.capabilities); j.isRough() || !gains.Empty() {
		return gains
	}
	return j.oracle.Judge(oracle.Observe(newRun), oracle.Observe(oldRun))
}
