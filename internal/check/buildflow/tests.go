package buildflow

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	makes       = programs(`g?make`)
	testRunners = programs(`ctest`)
	testGoal    = regexp.MustCompile(`^(check|tests?|(\w+_)?dh_auto_test(-arch|-indep)?)$`)
)

// runsTests reports whether a step is the one with which a build starts its test suite.
func (s *Step) runsTests() bool {
	switch {
	case s.is(makes):
		return slices.ContainsFunc(s.arguments(), testGoal.MatchString)
	case s.is(perls):
		return strings.HasPrefix(s.operand(), "/usr/bin/") && path.Base(s.operand()) == "dh_auto_test"
	default:
		return s.is(testRunners)
	}
}

// bystanders returns the steps of the tests, unless something that they made is shipped. Honest tests unpack
// samples, run what they have decoded, and try the network. It is called when what ships has been followed back.
func (s *search) bystanders() []bool {
	testing := make([]bool, len(s.Steps))
	// A step comes after its parent.
	for id := 1; id < len(s.Steps); id++ {
		testing[id] = testing[s.Steps[id].Parent] || s.Steps[id].runsTests()
		if testing[id] && s.contributed[StepID(id)] {
			return make([]bool, len(s.Steps))
		}
	}
	return testing
}

// credit notes that a file is on the way to being shipped.
func (s *search) credit(file FileID) {
	for _, writer := range s.Files[file].Writers {
		s.contributed[writer] = true
	}
}
