// Package install owns the check of what installing a release does.
package install

import (
	"context"
	"strings"

	"lilygate/internal/check"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/manifest"
)

// maxNews is how many of the scripts' actions a note names.
const maxNews = 12

// Check installs both versions once more, if NEW has maintainer scripts, and compares what those do.
func Check(ctx context.Context, b check.Builds) (e check.Evidence) {
	newer, watched, err := scriptCalls(ctx, b.New)
	var older []trace.Event
	if err == nil && watched != nil {
		older, _, err = scriptCalls(ctx, b.Old)
	}
	if err != nil {
		e.SetAside("Watching the maintainer scripts", err)
		return e
	}
	news := ScriptNews(older, newer)
	if more := len(news) - maxNews; more > 0 {
		news = append(news[:maxNews], "do "+report.Counted(more, "more thing"))
	}
	if len(news) > 0 {
		e.Note(report.Ships, "Unlike the old ones, the maintainer scripts %s.", strings.Join(news, "; "))
	}
	for _, script := range watched {
		e.Rows.MarkFile(script.Package, script.Path, ledger.Mark{Status: ledger.Ran})
	}
	return e
}

func scriptCalls(ctx context.Context, s *check.Side) (calls []trace.Event, watched []manifest.Name, _ error) {
	shipped, err := s.Ships(ctx)
	for _, entry := range shipped {
		if entry.IsMaintainerScript() && s.Installs(entry.Package) {
			watched = append(watched, entry.Name)
		}
	}
	if watched != nil {
		calls, err = s.Builder.WatchScripts(ctx, s.Env, s.Genuine, s.Installed(shipped))
	}
	return calls, watched, err
}
