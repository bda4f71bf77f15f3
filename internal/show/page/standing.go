package page

import (
	"io"
	"slices"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/show/overview"
)

// Rulings holds those on the report's release.
func (r Report) Rulings() []gate.Ruling {
	return slices.DeleteFunc(slices.Clone(r.Gate), func(ruling gate.Ruling) bool { return ruling.Release != r.New.Digest })
}

// Replacements holds the rulings on the uploads that have taken its release's place at the gate.
func (r Report) Replacements() []gate.Ruling {
	return slices.DeleteFunc(slices.Clone(r.Gate), func(ruling gate.Ruling) bool { return !r.Dossier.Replaces(ruling.Candidate, r.New.Digest) })
}

// RejectedBefore holds the rejections of the uploads that its release has followed.
func (r Report) RejectedBefore() []review.Decision {
	return r.Dossier.RejectedBefore(r.New.Digest, r.New.Version)
}

// Others returns the other reports on the same release.
func (r Report) Others() []review.Vetting {
	return slices.DeleteFunc(slices.Clone(r.Dossier.Release(r.New.Digest).Vettings), func(v review.Vetting) bool { return v.Report == r.ID })
}

// Elsewhere is another report on the release, with those of its unanswered findings that this one lacks.
type Elsewhere struct {
	Report    string
	Sentences []string
}

// Elsewhere lists what would still hold the release if this report alone were accepted.
func (r Report) Elsewhere() (all []Elsewhere) {
	shown := slices.Clone(r.Vetting().Findings)
	for _, v := range slices.Backward(r.Others()) {
		other, sentences := Elsewhere{Report: v.Report}, r.Listings[v.Report].Sentences
		if v.Manual || len(sentences) != len(v.Findings) {
			continue
		}
		for i, answer := range r.Dossier.Answers(v.Report, time.Now()) {
			if answer == review.Open && !slices.Contains(shown, v.Findings[i]) {
				shown, other.Sentences = append(shown, v.Findings[i]), append(other.Sentences, sentences[i])
			}
		}
		if len(other.Sentences) > 0 {
			all = append(all, other)
		}
	}
	return all
}

// Progress is what has come of a release's vetting since one of its reports.
type Progress struct {
	Running []overview.Campaign
	Waiting []overview.Job
	Paused  *queue.Pause
	// Later is the release's latest report, if that is another.
	Later *review.Vetting
}

// NewProgress takes the jobs of the release's source, and what the daemon is doing.
func NewProgress(release review.Release, id string, jobs []queue.Entry, status overview.Status) Progress {
	p := Progress{Paused: status.Paused}
	if last := len(release.Vettings) - 1; last >= 0 && release.Vettings[last].Report != id {
		p.Later = &release.Vettings[last]
	}
	for _, job := range jobs {
		if !job.State.Pending() || job.New.Package.Digest() != release.Digest {
			continue
		}
		if i := running(status, job.ID); i >= 0 {
			p.Running = append(p.Running, status.Running[i])
		} else {
			p.Waiting = append(p.Waiting, overview.Jobs([]queue.Entry{job})...)
		}
	}
	return p
}

func running(status overview.Status, job digest.Digest) int {
	return slices.IndexFunc(status.Running, func(c overview.Campaign) bool { return c.Job == job && c.Stage != overview.Offered })
}

// Pending reports whether more is to come.
func (p Progress) Pending() bool {
	return len(p.Running)+len(p.Waiting) > 0
}

// WriteProgress writes the part of a report's page that the browser keeps fresh.
func WriteProgress(w io.Writer, p Progress) error {
	return execute(w, Report{}, "progress", p)
}
