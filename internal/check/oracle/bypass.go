package oracle

import (
	"slices"

	"lilygate/internal/model/trace"
)

// Succeeded reports whether a run ended well.
func Succeeded(run trace.Trace) bool {
	return run.Ending.Finished() && run.Ending.Status == 0
}

// Bypass judges the two runs on an input that holds no right password. If OLD
// read the password and refused, and NEW went ahead, it returns the calls of
// going ahead. They are standard ones, which [Oracle.Judge] would never doubt.
func Bypass(newer, older trace.Trace) Difference {
	asked := slices.ContainsFunc(Telling(older), func(e trace.Event) bool { return Kind(e.Call) == "read" && slices.Equal(e.Args, []string{"0"}) })
	if !asked || !Succeeded(newer) || !older.Ending.Finished() || Succeeded(older) {
		return Difference{}
	}
	difference := Observe(newer).ApartFrom(Observe(older).Profile)
	if len(difference.Added) > 0 {
		difference.Missing = nil
	}
	return difference
}
