package report

// MaxSamples is the most points that a timeline has.
const MaxSamples = 64

// Sample is how far a target's fuzzing had come at one moment.
type Sample struct {
	Seconds float64 `json:"seconds"`
	// Edges counts the branches of the whole program that the fuzzer had taken.
	Edges               int `json:"edges"`
	ChangedLinesCovered int `json:"changed_lines_covered"`
}

// Timeline is a target's coverage over time.
type Timeline []Sample

// Add appends a sample. A full timeline first gives up the point whose
// neighbours are closest in time, so it keeps both ends and stays evenly spread.
func (t Timeline) Add(s Sample) Timeline {
	if t = append(t, s); len(t) <= MaxSamples {
		return t
	}
	gap := func(i int) float64 { return t[i+1].Seconds - t[i-1].Seconds }
	least := 1
	for i := 2; i < len(t)-1; i++ {
		if gap(i) < gap(least) {
			least = i
		}
	}
	return append(t[:least], t[least+1:]...)
}
