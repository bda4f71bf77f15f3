package buildlog

import (
	"path"
	"slices"
)

// copies tells which steps only pass an unreadable file on, as an installer does with an icon. Most
// copies are never read, so one counts by its name until its content is seen to differ.
type copies struct {
	// unreadable holds the base names of such files.
	unreadable map[string]bool
	made       map[copying]bool
}

type copying struct {
	step StepID
	name string
}

// claim takes some steps to have copied a file of a name.
func (c copies) claim(steps []StepID, name string) {
	if name = path.Base(name); c.unreadable[name] {
		for _, step := range steps {
			c.made[copying{step, name}] = true
		}
	}
}

// meet is told of a file that has been looked at, and of the first with that content, which is zero if there is none.
func (c copies) meet(f, first *File) {
	name := path.Base(f.Name)
	if f.IsUnreadable() && f.Origin != System {
		c.unreadable[name] = true
	}
	if first.Digest != "" {
		c.claim(f.Writers, first.Name)
		return
	}
	for _, step := range f.Writers {
		delete(c.made, copying{step, name})
	}
}

func (c copies) enter(steps []Step) {
	for made := range c.made {
		steps[made.step].Copies = append(steps[made.step].Copies, made.name)
	}
	for id := range steps {
		slices.Sort(steps[id].Copies)
	}
}
