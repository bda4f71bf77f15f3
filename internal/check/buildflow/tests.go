package buildflow

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/run/buildlog"
)

var (
	makes       = buildlog.Programs(`g?make`)
	testRunners = buildlog.Programs(`ctest`)
	testGoal    = regexp.MustCompile(`^(check|tests?|(\w+_)?dh_auto_test(-arch|-indep)?)$`)
)

// runsTests reports whether a step is the one with which a build starts its test suite.
func runsTests(s *buildlog.Step) bool {
	switch {
	case s.Is(makes):
		return slices.ContainsFunc(s.Arguments(), testGoal.MatchString)
	case s.Is(perls):
		return strings.HasPrefix(operand(s), "/usr/bin/") && path.Base(operand(s)) == "dh_auto_test"
	default:
		return s.Is(testRunners)
	}
}

// bystanders returns the steps of the tests, unless something that they made is shipped. Honest tests unpack
// samples, run what they have decoded, and try the network. It is called when what ships has been followed back.
func (s *search) bystanders() []bool {
	testing := make([]bool, len(s.Steps))
	// A step comes after its parent.
	for id := 1; id < len(s.Steps); id++ {
		testing[id] = testing[s.Steps[id].Parent] || runsTests(&s.Steps[id])
		if testing[id] && s.contributed[buildlog.StepID(id)] {
			return make([]bool, len(s.Steps))
		}
	}
	return testing
}

// credit notes that a file is on the way to being shipped.
func (s *search) credit(file buildlog.FileID) {
	for _, writer := range s.Files[file].Writers {
		s.contributed[writer] = true
	}
}
