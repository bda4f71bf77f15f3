package campaign

import (
	"context"
	"errors"
	"slices"
	"strings"

	"lilygate/internal/check/debdiff"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
)

// maxGains is how many files, or deeds of maintainer scripts, a report's notes name.
const maxGains = 12

// ships returns the manifest of a side's genuine build.
func (s *side) ships(ctx context.Context) (_ debdiff.Manifest, err error) {
	if s.manifest == nil {
		s.manifest, err = debdiff.Read(ctx, s.builder, s.genuine)
	}
	return s.manifest, err
}

func (c *campaign) gains(ctx context.Context) ([]debdiff.Gain, error) {
	defer c.watcher.Begin(Building, "comparing what both versions ship")()
	older, oldErr := c.older.subject().ships(ctx)
	newer, newErr := c.newer.subject().ships(ctx)
	return debdiff.Gains(newer, older), errors.Join(oldErr, newErr)
}

func (c *campaign) noteGains(opening string, gains []debdiff.Gain) {
	for _, gain := range gains[:min(len(gains), maxGains)] {
		c.remark(report.Ships, "%s%s.", opening, gain)
	}
	if more := len(gains) - maxGains; more > 0 {
		c.remark(report.Ships, "%sthere are such gains in %s.", opening, report.Counted(more, "more file"))
	}
}

// watchScripts installs both versions once more, if NEW has maintainer scripts and anything has changed.
func (c *campaign) watchScripts(ctx context.Context) {
	if !c.aims() || len(c.shipment.differences) == 0 || c.newer.manifest.Scripted() == nil {
		return
	}
	older, oldErr := c.older.scriptCalls(ctx)
	newer, newErr := c.newer.scriptCalls(ctx)
	if err := errors.Join(oldErr, newErr); err != nil {
		c.setAside("Watching the maintainer scripts", err)
		return
	}
	news := debdiff.ScriptNews(older, newer)
	if more := len(news) - maxGains; more > 0 {
		news = append(news[:maxGains], "do "+report.Counted(more, "more thing"))
	}
	if len(news) > 0 {
		c.remark(report.Ships, "Unlike the old ones, the maintainer scripts %s.", strings.Join(news, "; "))
	}
}

func (s *side) scriptCalls(ctx context.Context) ([]trace.Event, error) {
	if !slices.ContainsFunc(s.manifest.Scripted(), s.installs) {
		return nil, nil
	}
	return s.builder.WatchScripts(ctx, s.env, s.genuine, s.installed(s.manifest))
}
