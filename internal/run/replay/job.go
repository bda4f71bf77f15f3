package replay

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"

	"lilygate/internal/digest"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/sandbox"
)

// Job makes some shipped files again. Its folders are the jail's.
type Job struct {
	// Setup puts the other compiler in place.
	Setup sandbox.Command
	// Record is the folder that a [Recorder] left, and Shipped holds what its build ships.
	Record, Shipped string
	// Wanted names programs and libraries below Shipped. They are put below Out.
	Wanted []string
	Out    string
	// Optimize has -O1 take the place of -O0.
	Optimize bool
	// User runs the commands, so many at once.
	User sandbox.User
	Jobs int
}

// Agent runs a job. It answers with the reason why that could not be done, if there is one.
var Agent = sandbox.NewFunc("replay", func(in *sandbox.Inside, j Job) (refusal string, err error) {
	err = in.EnterLogged(func(jail *sandbox.Jail, stdio [3]uintptr) error {
		if status, err := jail.Run(stdio, j.Setup); err != nil || status != 0 {
			return errors.Join(err, sandbox.Failure(status))
		}
		if err := j.run(jail, stdio); err != nil {
			refusal = err.Error()
		}
		var used syscall.Rusage
		err := syscall.Getrusage(syscall.RUSAGE_CHILDREN, &used)
		say(stdio, fmt.Sprintf("lilygate: the build took %d+%d s of CPU", used.Utime.Sec, used.Stime.Sec))
		return err
	})
	return refusal, err
})

func (j Job) run(jail *sandbox.Jail, stdio [3]uintptr) error {
	// It takes in the members of shipped libraries, as it did those of the libraries that were linked.
	r := NewRecorder(contentsDir, nil)
	if err := r.load(j.Record); err != nil {
		return errors.New("the build has no record of its commands")
	}
	contents := make([]digest.Digest, len(j.Wanted))
	for i, name := range j.Wanted {
		data, err := os.ReadFile(path.Join(j.Shipped, name))
		if err != nil {
			return err
		}
		if contents[i] = r.origin(data); contents[i] == "" {
			return errors.New("no recorded command made " + name)
		}
	}
	order, err := r.behind(contents)
	if err := errors.Join(err, r.err); err != nil {
		return err
	}
	tree, err := openTree(j.Record, j.User)
	if err != nil {
		return err
	}
	w := &workers{Job: j, record: &r.record, tree: tree, jail: jail, stdio: stdio}
	if err := w.runAll(order); err != nil {
		return err
	}
	return j.deliver(tree, contents)
}

// origin returns the content that a shipped file was made as, or "".
func (r *Recorder) origin(data []byte) digest.Digest {
	if bytes.HasPrefix(data, []byte(objfile.ArchiveMagic)) {
		return r.ifMade(r.content(data))
	}
	d := r.ifMade(r.Alike[fingerprint(data)])
	if d == "" {
		return ""
	}
	// A build system links for its own tree, and puts in the true search path when it installs.
	f, c := parse(data), &r.Commands[r.Makers[d]]
	newer, _ := f.DynString(elf.DT_RUNPATH)
	older, _ := f.DynString(elf.DT_RPATH)
	for _, folders := range slices.Concat(newer, older) {
		c.Args = append(c.Args, "-Xlinker", "-rpath="+folders)
	}
	return d
}

func (r *record) ifMade(d digest.Digest) digest.Digest {
	if _, made := r.Makers[d]; !made {
		return ""
	}
	return d
}

// deliver gives each file the mode that it ships with.
func (j Job) deliver(tree *tree, contents []digest.Digest) error {
	sandbox.KillAll() // A command may have been the package's own plug-in.
	for i, name := range j.Wanted {
		shipped, err := os.Stat(path.Join(j.Shipped, name))
		if err != nil {
			return err
		}
		data, err := tree.read(stored(contents[i]))
		if err != nil {
			return err
		}
		to := path.Join(j.Out, name)
		if err := errors.Join(os.MkdirAll(path.Dir(to), 0o755), os.WriteFile(to, data, 0o600), takeAfter(to, shipped)); err != nil {
			return err
		}
	}
	return os.Chmod(j.Out, 0o755)
}

func takeAfter(name string, model fs.FileInfo) error {
	owner := model.Sys().(*syscall.Stat_t)
	return errors.Join(os.Chown(name, int(owner.Uid), int(owner.Gid)), os.Chmod(name, model.Mode()))
}
