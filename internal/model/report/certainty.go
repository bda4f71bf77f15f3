package report

// Certainty says how sure a finding is.
type Certainty struct {
	// Level is 3 for what was seen to happen, 2 for what was made to, and 1 for what was only read.
	Level int
	// Name is a word or two, and Basis a sentence.
	Name, Basis string
}

// Certainty says how the finding is known.
func (f Finding) Certainty() Certainty {
	const observed, forced, read = "Observed", "Forced", "Read, not run"
	switch {
	case f.Evidence == ByForce:
		return Certainty{2, forced, "It happened once a branch was forced or a function called. No input is known that gets there."}
	case f.Kind == Hook:
		return Certainty{1, read, "The installed file tells the system to do this. Nothing was started to confirm it."}
	case f.Evidence == ByReading:
		return Certainty{1, read, "The code can do this. It was not seen to, and may never."}
	case f.Evidence == ByInstall:
		return Certainty{3, observed, "It happened while dpkg ran the maintainer scripts in the sandbox."}
	case f.Lineage != nil:
		return Certainty{3, observed, "It happened while the package was built in the sandbox."}
	case f.Action != nil:
		return Certainty{3, observed, "It happened in the sandbox, with no special input."}
	default:
		return Certainty{3, observed, "An input makes it happen, and both versions were run on that input."}
	}
}

// String is one line.
func (c Certainty) String() string {
	return c.Name + ". " + c.Basis
}
