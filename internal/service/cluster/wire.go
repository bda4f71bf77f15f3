// Package cluster owns what passes between the daemon and its workers, and is
// the only package that talks to NATS. [Pool] is the daemon's end, and [Member] a worker's.
//
// JetStream queues the jobs and the results, and redelivers the job of a worker
// that falls silent. It is never the truth: the pool makes the broker match the
// daemon's loans at every round, so the broker may lose all that it holds.
package cluster

import (
	"strings"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/debian/archive"
	"lilygate/internal/digest"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/policy/queue"
	"lilygate/internal/show/overview"
)

// Protocol must be the same at both ends. It changes with the shape of any message,
// orders and reports included, since a field that one end drops may be a check left out.
const Protocol = "3"

// These headers never change, so that any two versions can tell that they differ.
const (
	protocolHeader = "Lilygate-Protocol"
	versionHeader  = "Lilygate-Version"
	refusalHeader  = "Lilygate-Refusal"
)

// Names on the broker, which configs/nats repeats. All that a worker sends has its handle in the
// subject, and the broker lets it use no other.
const (
	jobsStream    = "LILYGATE_JOBS"
	resultsStream = "LILYGATE_RESULTS"
	resultsReader = "daemon"
	jobsPrefix    = "lilygate.jobs."    // ARCHITECTURE.LINE.TOKEN
	resultsPrefix = "lilygate.results." // HANDLE
	callsPrefix   = "lilygate.calls."   // HANDLE.VERB
	inboxPrefix   = "lilygate.inbox."   // HANDLE.ANYTHING
	bucketPrefix  = "lilygate-"         // HANDLE
	daemonUser    = "lilygate-daemon"
)

// handle is a worker's name as a part of a subject.
type handle string

func handleOf(name string) handle {
	return handle(strings.ReplaceAll(name, ".", "_"))
}

func (h handle) bucket() string {
	return bucketPrefix + string(h)
}

// stream is where the object store keeps the bucket.
func (h handle) stream() string {
	return "OBJ_" + h.bucket()
}

// line is one of the broker's queues: the screens, or the campaigns of one priority.
type line string

const screenLine line = "screen"

func campaignLines() (lines []line) {
	for _, priority := range queue.Priorities() {
		lines = append(lines, line(priority))
	}
	return lines
}

// consumer names the one that hands out the line's jobs of one architecture.
func (l line) consumer(architecture string) string {
	return architecture + "_" + string(l)
}

func (l line) subject(architecture, token string) string {
	return jobsPrefix + architecture + "." + string(l) + "." + token
}

// The verbs of a worker's calls.
const (
	beatVerb   = "beat"
	takeVerb   = "take"
	errandVerb = "errand"
)

// beatsPerLease is how many beats a worker must miss to be given up.
const beatsPerLease = 6

// beat is all of a worker's state, so that a lost one does no harm.
type beat struct {
	Name string `json:"name"`
	// Process tells apart two workers with one name.
	Process      string               `json:"process"`
	Architecture string               `json:"architecture"`
	Slots        int                  `json:"slots"`
	Screens      int                  `json:"screens"`
	State        overview.WorkerState `json:"state"`
	Leaving      bool                 `json:"leaving,omitempty"`
	// Jobs is keyed by token.
	Jobs map[string]news `json:"jobs,omitempty"`
}

// news is how one campaign goes.
type news struct {
	Screen   bool           `json:"screen,omitempty"`
	Steps    []step         `json:"steps,omitempty"`
	Progress check.Progress `json:"progress,omitzero"`
}

type step struct {
	Number int         `json:"number"`
	Stage  check.Stage `json:"stage"`
	What   string      `json:"what"`
}

type beatReply struct {
	Lease time.Duration `json:"lease"`
	// Stop holds the tokens of the jobs that are no longer the worker's.
	Stop []string `json:"stop,omitempty"`
}

// claim asks for the job whose ticket a worker has drawn.
type claim struct {
	Name  string `json:"name"`
	Token string `json:"token"`
}

// claimReply with neither field set says that the job is not to be had just now.
type claimReply struct {
	// Key grants the job. Only this worker learns it, and its result must have it.
	Key  string `json:"key,omitempty"`
	Gone bool   `json:"gone,omitempty"`
}

// errand with no Archive asks for the order.
type errand struct {
	Token   string          `json:"token"`
	Archive *archive.Errand `json:"archive,omitempty"`
}

// errandReply with no Answer says to ask again.
type errandReply struct {
	Answer *archive.Answer `json:"answer,omitempty"`
	Parcel *parcel         `json:"parcel,omitempty"`
}

// parcel is a file in the worker's bucket.
type parcel struct {
	SHA256 digest.Digest `json:"sha256"`
	Size   int64         `json:"size"`
}

// brief is an order as a worker gets it.
type brief struct {
	Order job.Order `json:"order"`
	// Needs names the stored files that the campaign expects. A release's Tarball is one of them.
	Needs []digest.Digest `json:"needs"`
}

// receipt is a message of the results' stream.
type receipt struct {
	Token string `json:"token"`
	Key   string `json:"key"`
	// GivenBack says that the worker had to stop first, and Fault that it could not run the campaign.
	GivenBack bool   `json:"given_back,omitempty"`
	Fault     string `json:"fault,omitempty"`

	Report *parcel `json:"report,omitempty"`
	Yield  *parcel `json:"yield,omitempty"`
	// Files are those that the report names.
	Files []parcel `json:"files,omitempty"`
}

// yield is what a campaign leaves besides its report.
type yield struct {
	Recipe     *recipe.Recipe  `json:"recipe,omitempty"`
	Old        corpus.Set      `json:"old,omitempty"`
	New        corpus.Set      `json:"new,omitempty"`
	Indexes    []digest.Digest `json:"indexes,omitempty"`
	Referred   []job.Lead      `json:"referred,omitempty"`
	BreaksUser bool            `json:"breaks_user,omitempty"`
	Excused    bool            `json:"excused,omitempty"`
	Passing    string          `json:"passing,omitempty"`
}
