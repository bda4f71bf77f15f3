package parsed

import (
	"context"
	"os"
	"path"

	"lilygate/internal/lang"
	"lilygate/internal/lang/syntax"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/diff"
	"lilygate/internal/run/sandbox"
)

type outlining struct {
	Language lang.Language
	Files    []string
	Budget   int
}

// Outlines parses regular files of a source tree, in order, until it has read a number of bytes.
func Outlines(
	ctx context.Context, host *sandbox.Host, base chroot.Chroot, tree sandbox.Layer, language lang.Language, files []string, budget int,
) (map[string]syntax.Outline, error) {
	equipped, err := withParser(ctx, base, language)
	if err != nil {
		return nil, err
	}
	spec := diff.Trees{Root: equipped.Layers, Newer: tree}.Spec(limits.Time)
	spec.Limits = limits
	return outliner.Call(ctx, host, spec, outlining{language, files, budget})
}

var outliner = sandbox.Jailed("outline", func(o outlining) (map[string]syntax.Outline, error) {
	reader, _ := readerOf(o.Language)
	p, outlines := &parser{Reader: reader}, map[string]syntax.Outline{}
	defer p.close()
	for _, name := range o.Files {
		data, err := os.ReadFile(path.Join(diff.NewDir, name))
		if err != nil || len(data) > o.Budget {
			continue
		}
		o.Budget -= len(data)
		tree, err := p.parse(name, data)
		if err != nil {
			return nil, err
		}
		outlines[name] = tree.Outline()
	}
	return outlines, nil
})
