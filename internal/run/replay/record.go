// Package replay owns the compiling of a package's machine code for a second time, without its build system.
// A [Recorder] keeps the compile and link commands of a watched build, with the files that they read.
// A [Job] runs those of them again that went into some shipped files, with another compiler in place.
//
// All of it runs inside a sandbox.
package replay

import (
	"encoding/gob"
	"errors"
	"os"
	"path"
	"slices"

	"lilygate/internal/digest"
)

// Version changes with what a record holds, so that no cached build has an older one.
const Version = "2"

// recordName is the record's file. Each content that it needs is beside it, named by its digest.
const recordName = "commands"

// record is the compilations of one build. It knows files by content, so it does not
// matter what was renamed, copied, removed or made anew between two commands.
type record struct {
	Commands []command
	// Files holds each input once, since most commands read the same headers.
	Files []file
	// Makers gives the first command that made a content. What that command read was made by earlier ones.
	Makers map[digest.Digest]int
	// Alike gives a content that was made, by its [fingerprint].
	Alike map[digest.Digest]digest.Digest
	// Strays holds the contents that a compiler made, but by no command of the record.
	Strays map[digest.Digest]bool
}

// command is a run of a compiler's driver, or the making of a static library.
type command struct {
	Args, Env []string
	Dir       string
	// Inputs are places in [record.Files].
	Inputs  []int32
	Outputs []file
	// Folders holds those that it wrote in.
	Folders []string
}

// file has its path as the command spelled it, but absolute.
type file struct {
	Path   string
	Digest digest.Digest
}

func (r *record) save(dir string) error {
	out, err := os.Create(path.Join(dir, recordName))
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(out).Encode(r), out.Close())
}

func (r *record) load(dir string) error {
	in, err := os.Open(path.Join(dir, recordName))
	if err != nil {
		return err
	}
	defer in.Close()
	return gob.NewDecoder(in).Decode(r)
}

// behind returns the commands that went into some contents, each after those that it needs.
func (r *record) behind(wanted []digest.Digest) (order []int, _ error) {
	needed := make([]bool, len(r.Commands))
	need := func(d digest.Digest) {
		if maker, made := r.Makers[d]; made {
			needed[maker] = true
		}
	}
	for _, d := range wanted {
		need(d)
	}
	for i, c := range slices.Backward(r.Commands) {
		if !needed[i] {
			continue
		}
		for _, input := range c.Inputs {
			f := r.Files[input]
			if r.Strays[f.Digest] {
				return nil, errors.New("no recorded command made " + f.Path)
			}
			need(f.Digest)
		}
	}
	for i, is := range needed {
		if is {
			order = append(order, i)
		}
	}
	return order, nil
}
