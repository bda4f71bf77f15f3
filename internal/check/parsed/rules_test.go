package parsed

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/lang/reach"
	"lilygate/internal/model/capability"
)

func TestABundleNeedsMoreThanAWeakSign(t *testing.T) {
	for name, c := range map[string]struct {
		size, oldCalls int
		from           reach.Source
		isSmall, held  bool
	}{
		"character codes":      {size: 1 << 20, oldCalls: 1, from: reach.Spelled},
		"in a small file":      {size: 1 << 10, oldCalls: 1, from: reach.Spelled, held: true},
		"in a small change":    {size: 1 << 20, oldCalls: 1, from: reach.Spelled, isSmall: true, held: true},
		"the first evaluation": {size: 1 << 20, from: reach.Spelled, held: true},
		"a decoder":            {size: 1 << 20, oldCalls: 1, from: reach.Decoded, held: true},
		"a request":            {size: 1 << 20, oldCalls: 1, from: reach.Request | reach.Spelled, held: true},
	} {
		a := reach.Act{From: c.from, Use: capability.Use{Capability: capability.Eval, File: "/a.js", Path: []string{"f"}}}
		newer := &version{files: map[string]File{a.File: {Data: make([]byte, c.size)}}, Result: reach.Result{Acts: []reach.Act{a}}}
		compared := newComparison(&version{}, newer, Task{})
		compared.isSmall, compared.before.calls[capability.Eval] = c.isSmall, c.oldCalls
		assert.Equal(t, c.held, compared.bySign(a).holds, name)
	}
}
