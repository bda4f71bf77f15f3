package scriptlog

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"lilygate/internal/debian/usrmerge"
	"lilygate/internal/model/capability"
)

const (
	// MaxActs is how many acts, and files in the making, a record holds. Byte-compiling the largest packages takes 40,000.
	MaxActs = 200_000
	// maxKept is how many bytes of names and lines it holds.
	maxKept = 128 << 20
)

// Recorder makes a record. It looks at files, so it must be in the jail.
type Recorder struct {
	Record
	owners *owners
	// touched holds the files that a script may have changed, and that have not been looked at since.
	touched map[string]touch
	// made says of each file that was ever touched whether it was absent at first.
	made map[string]bool
	// linked holds the files that a script has given another name, by inode.
	linked map[uint64]string
	seen   map[plainAct]bool
	// settled counts the acts that are known to have lasted.
	settled, kept int
}

type touch struct {
	Origin
	syscall string
	before  state
}

type plainAct struct {
	Origin
	verb            Verb
	subject, detail string
}

// NewRecorder reads whose the system's files are. It is given the names of all the source's packages, old and new.
func NewRecorder(ours []string) *Recorder {
	return &Recorder{
		owners: readOwners(infoDir, ours), touched: map[string]touch{}, made: map[string]bool{},
		linked: map[uint64]string{}, seen: map[plainAct]bool{},
	}
}

// Add keeps an act that needs no look at a file, once for each origin.
func (r *Recorder) Add(a Act) {
	if key := (plainAct{a.Origin, a.Verb, a.Subject, a.Detail}); !r.seen[key] {
		r.seen[key] = true
		r.keep(a)
	}
}

func (r *Recorder) keep(a Act) {
	r.Acts = append(r.Acts, a)
	for _, text := range slices.Concat(a.Added, a.Removed, []string{a.Subject, a.Detail, a.Text, a.Program}) {
		r.kept += len(text)
	}
}

// Touch is called before a file may change. What has become of it so far is the doing of the line that touched it last.
func (r *Recorder) Touch(name, syscall string, by Origin) {
	last, pending := r.touched[name]
	if pending && last.isLineOf(by) {
		return
	} else if pending {
		r.settle(name)
	}
	before := look(name, r.isTelling(name))
	r.touched[name], r.kept = touch{Origin: by, syscall: syscall, before: before}, r.kept+len(name)+len(before.text)
	if _, known := r.made[name]; !known {
		r.made[name] = !before.Exists()
	}
	if other, isLinked := r.linked[inode(name)]; isLinked && other != name {
		r.Touch(other, syscall, by)
	}
}

// Linked is told that a file has got another name, under which it may be written.
// An overlay need not give the two the same inode.
func (r *Recorder) Linked(name, alias string) {
	if number := inode(alias); number != 0 && r.isTelling(name) {
		r.linked[number] = name
	}
}

func inode(name string) uint64 {
	var stat unix.Stat_t
	_ = unix.Lstat(name, &stat) // It is zero for no file.
	return stat.Ino
}

// Moving is called before a rename. All that a folder holds moves with it.
func (r *Recorder) Moving(from, to, syscall string, by Origin) {
	r.Touch(from, syscall, by)
	r.Touch(to, syscall, by)
	_ = filepath.WalkDir(from, func(name string, _ fs.DirEntry, _ error) error {
		r.Touch(name, syscall, by)
		r.Touch(to+name[len(from):], syscall, by)
		return r.Err()
	})
}

func (r *Recorder) isTelling(name string) bool {
	return r.owners.others[name] != "" || isReadByLine(name) || IsDatabase(name)
}

func isReadByLine(name string) bool {
	return capability.GrantsAccess(name) || capability.IsRunBySystem(name)
}

func (r *Recorder) settle(name string) {
	t, after := r.touched[name], look(name, r.isTelling(name))
	delete(r.touched, name)
	r.kept -= len(name) + len(t.before.text)
	var acts []Act
	switch v := verb(t.before, after); {
	case v == "":
	case v == Write && after.isText && name == diversions:
		acts = newDiversions(t.before.text, after.text)
	case v == Write && after.isText && name == overrides:
		acts = newOverrides(t.before.text, after.text)
		acts = slices.DeleteFunc(acts, func(a Act) bool { return look(a.Subject, false).IsDir() })
	default:
		acts = []Act{{Verb: v, Subject: name, Before: t.before.File, After: after.File}}
		if v == Write && after.isText && isReadByLine(name) {
			acts[0].IsText = true
			acts[0].Added, acts[0].Removed = linesBeyond(after.text, t.before.text), linesBeyond(t.before.text, after.text)
		}
	}
	for _, a := range acts {
		a.Origin, a.Syscall = t.Origin, t.syscall
		r.keep(a)
	}
}

// Settle is called when a script has ended. It forgets the files that came and went meanwhile.
func (r *Recorder) Settle() {
	r.owners.refresh()
	for _, name := range slices.Sorted(maps.Keys(r.touched)) {
		r.settle(name)
	}
	wasAbsent := map[string]bool{}
	lasting := slices.DeleteFunc(r.Acts[r.settled:], func(a Act) bool {
		if a.Verb != Write && a.Verb != Permit && a.Verb != Remove {
			return false
		}
		if _, known := wasAbsent[a.Subject]; !known {
			wasAbsent[a.Subject] = !a.Before.Exists()
		}
		return wasAbsent[a.Subject] && !look(a.Subject, false).Exists()
	})
	r.Acts = r.Acts[:r.settled+len(lasting)]
	r.settled = len(r.Acts)
}

// Take returns the record so far, and begins another.
func (r *Recorder) Take() Record {
	r.Settle()
	for i := range r.Acts {
		a := &r.Acts[i]
		a.Standing, a.After.OfTarget = r.standing(usrmerge.Path(a.Subject)), r.standing(a.After.Target)
		a.ByOwnProgram = r.owners.shipped[a.Program] || r.made[a.Program]
	}
	taken := r.Record
	r.Record, r.seen, r.settled = Record{}, map[plainAct]bool{}, 0
	return taken
}

func (r *Recorder) standing(name string) Standing {
	return Standing{Owner: r.owners.others[name], Shipped: r.owners.shipped[name], Made: r.made[name]}
}

// Err completes "the script ...", once the scripts have done more than a record holds.
func (r *Recorder) Err() error {
	if max(len(r.Acts), len(r.made)) > MaxActs || r.kept > maxKept {
		return fmt.Errorf("acts on more than %d files, or on more than %d MiB of text", MaxActs, maxKept>>20)
	}
	return nil
}
