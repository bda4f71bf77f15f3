package behavior

import (
	"context"
	"slices"
	"strings"

	"lilygate/internal/check"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
)

// ReproduceNote replays the input of a note on both versions. A crash that the genuine build survives
// is looked for under the sanitizers, if the campaign had them.
func ReproduceNote(ctx context.Context, task Task, note report.Finding) (report.Replay, error) {
	replay, err := Reproduce(ctx, task, note)
	if err != nil {
		return replay, err
	}
	if note.Kind != report.Crash && note.Kind != report.Hang {
		replay.Recurs = !slices.Equal(replay.Old.Profile, replay.New.Profile)
		return replay, nil
	}
	replay.Recurs = finished(replay.Old) && !finished(replay.New)
	index := slices.IndexFunc(task.Job.Recipe.Targets, func(t recipe.Target) bool { return t.Name == note.Target })
	if replay.Recurs || note.Kind == report.Hang || !task.Job.Sanitizers || index < 0 {
		return replay, nil
	}
	var faults [2][]fault
	for i, side := range []*check.Side{task.Old, task.New} {
		if faults[i], err = faultsOf(ctx, &task, side, &target{Target: task.Job.Recipe.Targets[index]}, [][]byte{note.Input}); err != nil {
			return replay, err
		}
	}
	for _, f := range faults[1] {
		if !slices.ContainsFunc(faults[0], func(old fault) bool { return old.Signature() == f.Signature() }) {
			replay.Recurs, replay.Fault, replay.Stack = true, f.Signature(), f.Stack
			break
		}
	}
	return replay, nil
}

// finished reports whether a run ended with an exit status, whichever that was.
func finished(run report.Run) bool {
	exit, _, _ := strings.Cut(trace.Ending{}.String(), "0")
	return strings.HasPrefix(run.Ending, exit)
}
