package behavior

import (
	"slices"
	"time"

	"lilygate/internal/check/locate"
	"lilygate/internal/check/oracle"
	"lilygate/internal/run/ptrace"
)

// longestName is how many bytes of a shrunk input may be a host's name. More would leave room for a key.
const longestName = 3

// isLookup excuses a client that now looks up a host which the input names, if the rest of the input makes OLD connect too.
func isLookup(j *judge, s *suspect) (_ string, _ bool, err error) {
	if !j.task.Plan.Refines || !oracle.IsLookup(s.difference, oracle.Capabilities(s.older, nil)) {
		return "", false, nil
	}
	j.shrink(s)
	until := time.Now().Add(shrinkTime)
	needed, _ := locate.Shrink(s.input, func(input []byte) locate.Outcome {
		if err != nil || time.Now().After(until) {
			return locate.Untried
		}
		older, traceErr := j.on.traceOld(input, ptrace.Options{Timeout: traceLimit})
		if err = traceErr; slices.ContainsFunc(oracle.Capabilities(older, nil), oracle.IsConnection) {
			return locate.Wholly
		}
		return locate.Harmless
	})
	name := len(s.input) - len(needed)
	applies := err == nil && time.Now().Before(until) && 0 < name && name <= longestName
	return "The new version looks up a host that the input names. The old one connects on that input too.", applies, err
}
