package buildflow

import (
	"net/netip"
	"regexp"
	"slices"

	"lilygate/internal/model/report"
	"lilygate/internal/run/buildlog"
)

const (
	nameServer = "a name server"
	// firstUserPort is the first above the well-known services, which honest tests ask whether the machine is online.
	firstUserPort = 1024
	// maxAuthors bounds the files that are searched for a finding's line, and maxAuthorSteps the search for those.
	maxAuthors, maxAuthorSteps = 32, 256
)

var (
	// These look for a DTD, or for another manual's index, and do without.
	documenters      = buildlog.Programs(`xsltproc xmllint javadoc`)
	documenterScript = regexp.MustCompile(`^(/usr/(bin|share/sphinx/scripts/python3)/sphinx-build|sphinx(\.cmd\.build)?)$`)
)

// network looks at each address that the build tried. hostname(1) only asks the name server about the machine itself.
func (s *search) network(testing []bool) {
	obeyed := s.obeyed()
	for i := range s.Steps {
		id, step := buildlog.StepID(i), &s.Steps[i]
		for _, peer := range step.Peers {
			place, err := netip.ParseAddrPort(peer)
			looksUp, isTest := place.Port() == buildlog.DomainPort, testing[id] && !obeyed[id]
			if err != nil || looksUp && (isTest || step.Program == "hostname") || !s.spend(1) {
				continue
			}
			d := s.action(report.ReachesOut, &hop{step: id})
			d.Peer, d.Usual = peer, isTest && isProbe(place)
			if looksUp {
				d.Peer, d.Usual = nameServer, documents(step)
			}
			if !d.Usual {
				d.Authors = s.authors(id)
			}
			s.actions = append(s.actions, d)
		}
	}
}

// isProbe reports whether honest tests try such an address: to see if they are online, or to wait for a timeout.
func isProbe(place netip.AddrPort) bool {
	host := place.Addr().Unmap()
	return place.Port() < firstUserPort || !host.IsGlobalUnicast() || host.IsPrivate()
}

func documents(s *buildlog.Step) bool {
	return s.Is(documenters) || s.Is(pythons) && documenterScript.MatchString(operand(s))
}

// obeyed returns the steps whose output a shell or an interpreter runs, as in curl | sh.
func (r record) obeyed() map[buildlog.StepID]bool {
	steps, pipes := map[buildlog.StepID]bool{}, map[buildlog.FileID]bool{}
	for id := range r.Steps {
		step := &r.Steps[id]
		if (step.Is(shells) || step.Is(interpreters)) && runsStdin(step) && r.Files[step.Stdin].Origin == buildlog.Pipe {
			pipes[step.Stdin] = true
		}
	}
	for pipe := range pipes {
		for _, writer := range r.Files[pipe].Writers {
			// A test that starts a shell and talks to it is another matter.
			steps[writer] = r.Steps[writer].Children == 0
		}
	}
	return steps
}

// authors returns the sources that a step's program was compiled from or read, and then those of the scripts that started it.
func (s *search) authors(step buildlog.StepID) (names []string) {
	var ahead []buildlog.StepID
	add := func(steps ...buildlog.StepID) {
		for _, id := range steps {
			if len(ahead) < maxAuthorSteps && !slices.Contains(ahead, id) && !surveys(&s.Steps[id]) {
				ahead = append(ahead, id)
			}
		}
	}
	for next := 0; step != 0; step = s.Steps[step].Parent {
		for add(step); next < len(ahead) && len(names) < maxAuthors; next++ {
			inputs := s.inputs(ahead[next])
			s.spend(len(inputs))
			for _, input := range inputs {
				switch f := &s.Files[input]; {
				case isOriginalSource(f) && len(names) < maxAuthors && !slices.Contains(names, f.Name):
					names = append(names, f.Name)
				case f.Origin == buildlog.Made && !s.broad[ahead[next]], f.Origin == buildlog.Pipe && isOwnInput(&s.Steps[ahead[next]], input):
					add(f.Writers...)
				}
			}
		}
	}
	return names
}

// isOwnInput leaves out the standard input that all of a build inherits.
func isOwnInput(s *buildlog.Step, pipe buildlog.FileID) bool {
	return s.Stdin == pipe && (s.Is(filters) || s.Is(interpreters))
}
