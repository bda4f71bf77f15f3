package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"
)

// opaqueMark on a directory hides those of the same name in the layers below.
const opaqueMark = "user.overlay.opaque"

// Blend lets other layers slide between a layer and the root that it was made on.
//
// overlayfs marks each new directory as opaque to save itself lookups, so the
// layer would hide whatever another one put in a directory of the same name.
// Only the marks that hide something of root are kept.
func (h *Host) Blend(ctx context.Context, layer Layer, root []Layer) error {
	return h.chore(ctx, plan{Blend: true, Upper: h.relative(string(layer)), Root: h.stack(root)})
}

// blend is the inside of [Host.Blend].
func blend(p plan, dirs handles) error {
	var trees []*os.Root
	for _, layer := range slices.Concat([]string{p.Upper}, p.Root) {
		tree, err := os.OpenRoot(dirs.files(layer))
		if err != nil {
			return err
		}
		defer tree.Close()
		trees = append(trees, tree)
	}
	return unmarkNew(trees[0], trees[1:], ".")
}

// unmarkNew stops at each new directory, since what is made inside one gets no mark.
func unmarkNew(upper *os.Root, below []*os.Root, name string) error {
	dir, err := upper.Open(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	if !slices.ContainsFunc(below, func(tree *os.Root) bool { return mayHold(tree, name) }) {
		if err := unix.Fremovexattr(int(dir.Fd()), opaqueMark); err != nil && !errors.Is(err, unix.ENODATA) {
			return fmt.Errorf("unmark %q: %w", name, err)
		}
		return nil
	}
	entries, err := dir.ReadDir(-1)
	for _, entry := range entries {
		if err == nil && entry.IsDir() {
			err = unmarkNew(upper, below, path.Join(name, entry.Name()))
		}
	}
	return err
}

func mayHold(tree *os.Root, name string) bool {
	_, err := tree.Lstat(name)
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.ENOTDIR)
}
