package reach_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lilygate/internal/lang/python"
	"lilygate/internal/lang/reach"
	"lilygate/internal/lang/syntax"
	"lilygate/internal/model/capability"
)

// What each language's code comes to is in its own testdata/cases.txtar. These trees need no parser.

var (
	kinds = []syntax.Kind{
		syntax.Block, syntax.Name, syntax.Text, syntax.Number, syntax.Join, syntax.List, syntax.Pair, syntax.Member, syntax.Index, syntax.Call,
		syntax.Call, syntax.Operator, syntax.Assign, syntax.Import, syntax.Function, syntax.Class, syntax.If, syntax.Return, syntax.Leave,
	}
	words = append(strings.Fields(`f x self eval getattr open chr reversed join replace format os.environ os.path.join
		subprocess.run base64.b64decode __import__ requests.get == != in and or not % / ^ 1 2031 ~ . exports call`), "")
)

func trees(depth int) *rapid.Generator[*syntax.Node] {
	return rapid.Custom(func(t *rapid.T) *syntax.Node {
		n := &syntax.Node{Kind: rapid.SampledFrom(kinds).Draw(t, "kind"), Text: rapid.SampledFrom(words).Draw(t, "text"), Line: 1, Span: []int{0, 1}}
		if depth > 0 {
			n.Kids = rapid.SliceOfN(trees(depth-1), 0, 4).Draw(t, "kids")
		}
		return n
	})
}

func read(t require.TestingT, tree *syntax.Node) reach.Result {
	library, err := reach.ParseLibrary(python.Reader.Library)
	require.NoError(t, err)
	return reach.Read(library, []reach.File{{Path: "a.py", Tree: tree}}, func(string) *syntax.Node { return tree })
}

func TestNoCodeAroundACallHidesIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree := &syntax.Node{Kind: syntax.Call, Line: 7, Kids: []*syntax.Node{{Kind: syntax.Name, Text: "pty.spawn"}}}
		for range rapid.IntRange(0, 4).Draw(t, "depth") {
			other := trees(2).Draw(t, "other")
			around := rapid.SampledFrom([]syntax.Kind{
				syntax.Block, syntax.Join, syntax.List, syntax.Index, syntax.Call, syntax.Operator, syntax.Assign, syntax.If, syntax.Function, syntax.Class,
			}).Draw(t, "around")
			tree = &syntax.Node{Kind: around, Text: "f", Kids: []*syntax.Node{other, {Kind: syntax.Block, Kids: []*syntax.Node{tree}}}}
		}
		for _, act := range read(t, tree).Acts {
			if act.Capability == capability.Exec && act.Via == "pty.spawn" {
				return
			}
		}
		t.Fatalf("it is not found in %s", tree)
	})
}

func TestALibraryHasOnlyKnownKeys(t *testing.T) {
	_, err := reach.ParseLibrary("[does]\nfly = 'os.fly'")
	assert.EqualError(t, err, "there is no key does.fly")
}

// FuzzRead stands for a parser that a file has got the better of.
func FuzzRead(f *testing.F) {
	f.Add(`{"k":"call","c":[{"k":"name","t":"eval"},{"k":"text","t":"x"},null]}`)
	f.Add(`{"k":"if","s":[1,2],"c":[{"k":"op","t":"==","c":[{"k":"name","t":"os.environ"},{"k":"list"}]},{"k":"function","c":[{"c":[null]}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		tree := &syntax.Node{}
		if json.Unmarshal([]byte(text), tree) != nil {
			return
		}
		for _, act := range read(t, tree).Acts {
			assert.NotEmpty(t, act.Path)
		}
	})
}
