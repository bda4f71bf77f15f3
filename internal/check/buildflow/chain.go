package buildflow

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/model/report"
	"lilygate/internal/run/buildlog"
)

const (
	maxLinks   = 24
	maxCommand = 400
)

// Action is something that a build did.
type Action struct {
	report.Lineage
	// Programs names those at the start of the chain. It tells actions apart that have no carrier.
	Programs string
	// Unpacks says that the carrier is an archive, which the build unpacks openly.
	Unpacks bool
	// Concealed says that the carrier passes for something else: test data, an image, prose.
	Concealed bool
	// Usual says that many honest builds do the same.
	Usual bool
	// Authors names the source's files that a program which tried the network came of, the nearest first.
	Authors []string
}

// blame notes an action for each of the places at which it starts.
func (s *search) blame(act report.Act, starts []*hop) {
	for i, start := range starts {
		// Carriers that OLD has too must not crowd out a new one.
		if c := (charge{act, start.file}); (i < maxCarriers || !s.blamed[c]) && s.spend(0) {
			s.blamed[c], s.actions = true, append(s.actions, s.action(act, start))
		}
	}
}

var compressedName = regexp.MustCompile(`(?i)\.(t?[gx]z|t?bz2?|zst|lz\w*|br|z)$`)

// conceals reports whether a step takes from a carrier what its name does not promise.
func conceals(step *buildlog.Step, carrier *buildlog.File) bool {
	return cutsBytes(step) || decodes(step) && (!step.Is(compressors) || !compressedName.MatchString(carrier.Name))
}

func (s *search) action(act report.Act, start *hop) Action {
	d := Action{Lineage: report.Lineage{Act: act, Shipped: s.shipped, Chain: []report.Link{}}}
	carrier := &s.Files[start.file]
	if carrier.Origin == buildlog.Original {
		d.Carrier, d.CarrierSHA256 = carrier.Name, carrier.Digest
		d.Concealed = isTestData(carrier)
		d.Usual = isFixture(s.shipped) && isFixture(carrier.Name) && path.Base(s.shipped) == path.Base(carrier.Name)
	}
	for at := start; at != nil; at = at.next {
		s.hops++
		if at.step == 0 {
			continue
		}
		step := &s.Steps[at.step]
		link := report.Link{Command: clip(strings.Join(step.Args, " "))}
		if at.next != nil && s.Files[at.next.file].Origin != buildlog.Pipe {
			link.Output = s.Files[at.next.file].Name
		}
		d.Chain, d.Concealed = append(d.Chain, link), d.Concealed || conceals(step, carrier)
		if len(d.Chain) == 1 {
			d.Command, d.Programs, d.Unpacks = s.buildLine(at.step), programName(step), step.Is(unpackers) && !isTestData(carrier)
		}
		if step.Is(buildlog.Toolchain) {
			d.Chain = s.driven(d.Chain, at.step)
		}
	}
	if extra := len(d.Chain) - maxLinks; extra > 0 {
		// A copy, so that the links which are left out can be freed.
		d.Chain = slices.Concat(d.Chain[:maxLinks/2], []report.Link{{Command: "..."}}, d.Chain[maxLinks/2+extra+1:])
	}
	return d
}

// driven shows the last link as the command of the compiler's driver, and as one link for all that this started.
func (s *search) driven(chain []report.Link, step buildlog.StepID) []report.Link {
	for parent := s.Steps[step].Parent; s.Steps[parent].Is(drivers); parent = s.Steps[parent].Parent {
		step = parent
	}
	// A script that stands in for the compiler has the arguments as the build gave them.
	args, parent := s.Steps[step].Args, &s.Steps[s.Steps[step].Parent]
	if parent.Is(shells) && s.Steps[step].Is(drivers) && len(parent.Args) > 1 && len(args) > 0 && parent.Args[1] == args[0] {
		args = parent.Args[1:]
	}
	last := len(chain) - 1
	chain[last].Command = clip(strings.Join(args, " "))
	if last > 0 && chain[last-1].Command == chain[last].Command {
		return slices.Delete(chain, last-1, last)
	}
	return chain
}

// buildLine returns the line that make gave to a shell, for a step that came of one.
func (s *search) buildLine(step buildlog.StepID) string {
	own := s.driven([]report.Link{{}}, step)[0].Command
	for at := step; at != 0 && !strings.HasSuffix(s.Steps[at].Program, "make") && !s.broad[at]; at = s.Steps[at].Parent {
		if line := shellLine(&s.Steps[at]); line != "" {
			return line
		}
	}
	return cmp.Or(own, s.Steps[step].Program)
}

func clip(command string) string {
	if len(command) > maxCommand {
		return command[:maxCommand] + "..."
	}
	return command
}
