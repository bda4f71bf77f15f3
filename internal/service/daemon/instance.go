package daemon

import (
	"sync/atomic"

	"github.com/rs/zerolog"

	"lilygate/internal/policy/queue"
	"lilygate/internal/service/vet"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/journal"
)

// instance is what every part of one daemon has: its state, its configuration and its log.
type instance struct {
	version string
	reader  *vet.Reader
	metrics *metrics
	bells   bells
	crowd   *crowd
	// A reload replaces these.
	current atomic.Pointer[watch.Setup]
	log     atomic.Pointer[zerolog.Logger]
}

func newInstance(reader *vet.Reader, setup *watch.Setup, version string) *instance {
	in := &instance{version: version, reader: reader, metrics: newMetrics(reader.Store), bells: newBells()}
	in.crowd = &crowd{in: in, seen: map[journal.Event]int{}, last: map[journal.Event]string{}}
	in.configure(setup)
	return in
}

func (in *instance) configure(setup *watch.Setup) {
	in.current.Store(setup)
	in.log.Store(new(journal.New(setup.Log.Format).Level(setup.Log.Level)))
}

func (in *instance) setup() *watch.Setup {
	return in.current.Load()
}

func (in *instance) newRound() *watch.Round {
	return watch.NewRound(in.setup(), in.reader)
}

func (in *instance) logger() zerolog.Logger {
	return *in.log.Load()
}

// logAbout returns a logger whose messages name a release.
func (in *instance) logAbout(source, version string) zerolog.Logger {
	return in.logger().With().Str(journal.Source, source).Str(journal.Version, version).Logger()
}

// logFor returns a logger whose messages are part of a job's story.
func (in *instance) logFor(e queue.Entry) zerolog.Logger {
	return in.logAbout(e.Source(), e.New.Package.Version).With().Str(journal.Campaign, e.ID.Short()).Logger()
}

// Complain logs a background task that failed, unless err is nil.
func (in *instance) Complain(chore string, err error) {
	journal.Complain(in.logger(), chore, err)
}
