package daemon

import (
	"errors"
	"path"
	"slices"
	"strings"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/control"
	"lilygate/internal/show/overview"
	"lilygate/internal/state/store"
)

// choose returns the jobs that a person means. A glob stands for those that are pending, or that the gate goes by.
func (q *queueCommands) choose(which control.Selection) (found []queue.Entry, inBulk bool, err error) {
	name := strings.ToLower(strings.TrimSpace(which.Name))
	_, globErr := path.Match(name, "")
	if globErr != nil {
		return nil, false, control.Refuse(`%.80q is no glob; write one such as "rust-*"`, name)
	}
	if err := errors.Join(
		checkWord("priority", &which.Priority, queue.Priorities()),
		checkWord("state", &which.State, []queue.State{queue.Waiting, queue.Running, queue.Done, queue.Cancelled}),
		checkWord("depth", &which.Depth, []report.Depth{report.Screen, report.Full}),
		checkWord("verdict", &which.Verdict, report.Verdicts()),
	); err != nil {
		return nil, false, err
	}

	if inBulk = strings.ContainsAny(name, "*?["); inBulk {
		found, err = q.reader.Store.CurrentJobs(func(source string) bool {
			matched, _ := path.Match(name, source)
			return matched
		})
	} else if found, err = q.reader.Store.FindJobs(name); errors.Is(err, store.ErrNotFound) {
		return nil, false, control.Refuse("%v", err)
	}
	return slices.DeleteFunc(found, func(e queue.Entry) bool {
		return differs(which.Priority, e.Priority) || differs(which.State, e.State) ||
			differs(which.Depth, overview.DepthOf(e.IsScreen())) || which.Verdict != "" && q.verdictOf(e) != which.Verdict
	}), inBulk, err
}

func differs[Word ~string](wanted, found Word) bool {
	return wanted != "" && wanted != found
}

// checkWord takes one in any letter case, or none.
func checkWord[Word ~string](kind string, word *Word, allowed []Word) error {
	*word = Word(strings.ToLower(strings.TrimSpace(string(*word))))
	if *word != "" && !slices.Contains(allowed, *word) {
		return control.Refuse("%.40q is no %s; choose from %v", *word, kind, allowed)
	}
	return nil
}

func (q *queueCommands) verdictOf(e queue.Entry) report.Verdict {
	dossier, err := q.reader.Store.Dossier(e.Source())
	if err != nil {
		return ""
	}
	_, v, _ := dossier.Find(e.Report)
	return v.Verdict
}
