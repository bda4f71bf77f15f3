package buildflow

import (
	"regexp"
	"slices"

	"lilygate/internal/run/buildlog"
)

var (
	makes       = buildlog.Programs(`g?make`)
	testRunners = buildlog.Programs(`ctest`)
	// testScript is a script of the system's, or a module of Python's. gem2deb runs the tests while it installs.
	testScript = regexp.MustCompile(`^(/usr/bin/(dh_auto_test|gem2deb-test-runner|prove|phpunit|py\.?test(-3)?|rspec|mocha|jest)|pytest|unittest)$`)
	testGoal   = regexp.MustCompile(`^(check|tests?|(\w+_)?dh_auto_test(-arch|-indep)?)$`)
)

// runsTests reports whether a step is the one with which a build starts its test suite.
func runsTests(s *buildlog.Step) bool {
	switch {
	case s.Is(makes):
		return slices.ContainsFunc(s.Arguments(), testGoal.MatchString)
	case s.Is(interpreters):
		return testScript.MatchString(operand(s))
	default:
		return s.Is(testRunners)
	}
}

// testing says of each step whether it is part of the tests.
func (r record) testing() []bool {
	testing := make([]bool, len(r.Steps))
	// A step comes after its parent.
	for id := 1; id < len(r.Steps); id++ {
		testing[id] = testing[r.Steps[id].Parent] || runsTests(&r.Steps[id])
	}
	return testing
}

// standBy reports whether the tests made nothing that is shipped. Honest ones unpack samples, and run
// what they have decoded. It is called when what ships has been followed back.
func (s *search) standBy(testing []bool) bool {
	for step := range s.contributed {
		if testing[step] {
			return false
		}
	}
	return true
}

// credit notes that a file is on the way to being shipped.
func (s *search) credit(file buildlog.FileID) {
	for _, writer := range s.Files[file].Writers {
		s.contributed[writer] = true
	}
}
