package trace

// Signs says where the value that a branch tests has come from.
type Signs uint16

const (
	// Date is the time of day, held against a constant.
	Date Signs = 1 << iota
	// Host is the name or number of the machine, or of its user.
	Host
	// Variable is one of the environment.
	Variable
	// Chance is a random number.
	Chance
	// Counter is a static variable that the function adds to.
	Counter
	// Hash is a value that was mixed again and again, or the verdict on a signature.
	Hash
	// Assembled is a constant that was unmasked, or put together from pieces.
	Assembled
	// Failure is a call's result, held against zero or minus one.
	Failure
	// Knock is a static count of the steps taken through a table of constants, each of which had to be matched.
	Knock
)

// Has reports whether any of some signs is there.
func (s Signs) Has(some Signs) bool {
	return s&some != 0
}

// Guard is what a forced branch was seen to wait for.
type Guard struct {
	Signs Signs
	// Variable is the name of the one that was read.
	Variable string
	// Wanted is the constant that was not met. A number is little-endian.
	Wanted string
	// At is where in memory it was looked for, or zero.
	At uint64
	// Static is the address in its file of the static variable that was tested, or zero.
	Static uint64
	// IsText says that a function for strings compared it, and IsBound that it was only to be above or below.
	IsText, IsBound bool
}

// And returns the guard that wants both constants. Compilers compare a string in pieces, which may overlap.
func (g Guard) And(other Guard) Guard {
	const longest = 64
	g.Signs, g.Variable = g.Signs|other.Signs, max(g.Variable, other.Variable)
	switch {
	case other.Wanted == "" && (g.Wanted != "" || g.At != 0), len(g.Wanted) >= longest:
		return g
	case g.Wanted == "":
		g.At = max(other.At, g.At)
	case other.IsText: // That is a whole string, and no piece of one.
		g.Wanted, g.At = "", other.At
	case g.IsText:
		return g
	case other.At < g.At && g.At-other.At <= uint64(len(other.Wanted)):
		other.Signs, other.Variable = g.Signs, g.Variable
		return other.And(g)
	case g.At != 0 && other.At >= g.At && other.At-g.At < uint64(len(g.Wanted)):
		other.Wanted = other.Wanted[min(len(other.Wanted), len(g.Wanted)-int(other.At-g.At)):]
	case g.At == 0 && g.Wanted == other.Wanted && len(g.Wanted) > 1:
		return g
	}
	g.Wanted, g.IsText, g.IsBound = g.Wanted+other.Wanted, g.IsText || other.IsText, other.IsBound
	return g
}
