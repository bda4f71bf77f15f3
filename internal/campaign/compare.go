package campaign

import (
	"context"
	"fmt"

	"lilygate/internal/model/budget"
	"lilygate/internal/model/change"
	"lilygate/internal/run/diff"
)

func (c *campaign) fetch(ctx context.Context) error {
	defer c.watcher.Begin(Fetching, "fetching the sources of "+c.job.New.Package.Name)()
	return onEach(ctx, c.sides(), (*side).fetch)
}

// compare finds the change, and with that how long to fuzz.
func (c *campaign) compare(ctx context.Context) (err error) {
	if err := onEach(ctx, c.sides(), (*side).unpack); err != nil {
		return err
	}
	if c.change, err = diff.Compare(ctx, c.workshop.Sandbox, c.trees()); err != nil {
		return err
	}
	if c.job.Budget == nil {
		return nil
	}
	facts, err := c.facts(ctx)
	tier, why := c.job.Budget.Choose(facts)
	c.job.Duration, c.result.Report.Budget = c.job.Budget.Durations[tier], fmt.Sprintf("%s: %s", tier, why)
	return err
}

func (c *campaign) trees() diff.Trees {
	trees := diff.Trees{Root: c.newer.builder.Base.Layers, Newer: c.newer.subject().tree}
	if c.older != nil {
		trees.Older = c.older.subject().tree
	}
	return trees
}

func (c *campaign) facts(ctx context.Context) (budget.Facts, error) {
	var facts budget.Facts
	if c.older == nil {
		return facts, nil // A baseline judges nothing, however large it is.
	}
	facts.Lines, facts.BinaryFiles = c.change.Lines, c.change.BinaryFiles
	for file := range c.change.Ranges {
		if budget.SteersBuild(file) {
			facts.BuildFiles++
		}
	}
	heading := change.Line{File: "debian/changelog", Number: 1}
	texts, err := diff.Excerpt(ctx, c.workshop.Sandbox, c.newer.subject().tree, []change.Line{heading})
	facts.Urgent = budget.IsUrgent(texts[heading])
	return facts, err
}
