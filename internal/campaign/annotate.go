package campaign

import (
	"context"

	"lilygate/internal/digest"
	"lilygate/internal/model/annotate"
	"lilygate/internal/model/change"
	"lilygate/internal/model/ledger"
	"lilygate/internal/run/diff"
)

// annotate stores the whole change for a reviewer. The verdict does not hang on it: without the text, a page gives the numbers.
func (c *campaign) annotate(ctx context.Context, filled ledger.Ledger) digest.Digest {
	var source change.Change
	if c.pair.Compared {
		source = c.pair.Change
	}
	draft := annotate.NewDraft(source, filled, &c.report)
	var whole diff.Whole
	if source.Files > 0 {
		whole, _ = diff.ReadWhole(ctx, c.pair.Workshop.Sandbox, c.pair.Trees(), draft.Wanted())
	}
	index, parts := draft.Finish(whole.Texts, whole.Removed)
	if len(index.Files)+len(index.Shipped) == 0 {
		return ""
	}
	name, _ := c.pair.Workshop.Blobs.PutBundle(annotate.Entries(index, parts))
	return name
}
