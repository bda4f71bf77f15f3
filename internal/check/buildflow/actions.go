// Package buildflow owns the question of where a build's output came from. From the record of a build, [Actions] finds
// what an honest build has no need to do, and [News] what of that the old version did not do.
package buildflow

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path"

	"lilygate/internal/model/report"
	"lilygate/internal/run/buildlog"
)

const (
	// maxCarriers is how many files are blamed for one output, besides those that nothing was blamed on before.
	maxCarriers = 64
	// The search runs outside any sandbox, so maxHops bounds its time, and maxActions its memory.
	// Both are hundreds of times what xz's build takes.
	maxHops    = 20_000_000
	maxActions = 100_000
)

// ErrTangled says that the search was cut short, and so proves nothing by what it did not find.
var ErrTangled = errors.New("the build is too tangled to follow")

// Actions returns all that a build does and an honest one need not. With [ErrTangled], it returns a part.
func Actions(r buildlog.Record) ([]Action, error) {
	if len(r.Steps) == 0 {
		return nil, nil
	}
	s := search{
		record: newRecord(&r), holders: map[[sha256.Size]byte][]buildlog.FileID{},
		linked: map[linkedPiece]bool{}, compiled: map[buildlog.StepID]bool{}, sourced: map[buildlog.FileID]bool{},
		blamed: map[charge]bool{}, contributed: map[buildlog.StepID]bool{},
		followed: map[buildlog.StepID]bool{}, judged: map[buildlog.StepID]bool{},
	}
	s.suspect = s.suspects()
	for id := range r.Files {
		for _, p := range r.Files[id].Pieces {
			s.holders[p.Digest] = append(s.holders[p.Digest], buildlog.FileID(id))
		}
	}
	s.shipment()
	s.repacking()
	s.shipped = ""
	testing := s.testing()
	standBy := s.standBy(testing)
	for id := range r.Steps {
		if !testing[id] || !standBy {
			s.scripts(buildlog.StepID(id))
		}
	}
	s.network(testing)
	return s.actions, s.err
}

// search walks back from what is shipped.
type search struct {
	record
	// holders lists the files that have each piece of machine code, in the order of their reading.
	holders map[[sha256.Size]byte][]buildlog.FileID
	// These hold what has had its turn.
	linked   map[linkedPiece]bool
	compiled map[buildlog.StepID]bool
	sourced  map[buildlog.FileID]bool
	blamed   map[charge]bool
	// followed and judged are for the steps behind shipped scripts, of which one step may write thousands.
	followed, judged map[buildlog.StepID]bool
	// suspect holds the files that something unreadable may have gone into.
	suspect []bool
	// contributed holds the steps that wrote a file which has been followed back.
	contributed map[buildlog.StepID]bool

	// shipped is the file that is being followed back, as it is installed.
	shipped string
	actions []Action
	hops    int
	err     error
}

type charge struct {
	act     report.Act
	carrier buildlog.FileID
}

// spend counts hops, and reports whether the search may go on.
func (s *search) spend(hops int) bool {
	s.hops += hops
	within := s.hops <= maxHops && len(s.actions) <= maxActions
	if !within && s.err == nil {
		s.err = fmt.Errorf("%w: it has more than %d chains, or %d files in them all", ErrTangled, maxActions, maxHops)
	}
	return within
}

// repacking finds a .deb that something other than dpkg-deb has written, and so what is in it was not seen.
func (s *search) repacking() {
	for _, deb := range s.Debs {
		for f := deb; f != 0; f = s.Files[f].Base {
			for _, writer := range s.Files[f].Writers {
				if !s.Steps[writer].Packs() {
					s.shipped = path.Base(s.Files[deb].Name)
					s.blame(report.Repacks, []*hop{{step: writer, next: &hop{file: deb}}})
				}
			}
		}
	}
}
