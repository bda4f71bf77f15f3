package render

import (
	"encoding/base64"
	"slices"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
)

// maxInputMailed is the largest input that a bug report holds in its text.
const maxInputMailed = 48 << 10

// bug writes a message for Debian's bug tracker. It names no recipient: the
// tracker is public, and only a person can say that a finding may be. All of the
// package's text is indented, so that none of it can pass for a pseudo-header.
// It leaves out the findings that a reviewer has found harmless.
func (t *text) bug(record review.Record) {
	r := record.Report
	source, version := r.Source, r.New.Version
	open := slices.DeleteFunc(record.Order(), func(i int) bool { return record.Answer(i) != review.Open })
	severity, tags, subject := "normal", "moreinfo", record.Headline()
	if len(open) > 0 {
		severity, tags = "grave", "security"
	} else if len(r.Findings) > 0 {
		subject = "Every finding in " + version + " has been accepted or waived."
	}
	t.line("Subject: %s: %s", source, report.OneLine(subject))
	t.line("\nSource: %s\nVersion: %s\nSeverity: %s\nTags: %s", source, version, severity, tags)
	t.line("User: debian-security@lists.debian.org\nUsertags: lilygate")
	did := "vetted"
	if r.Depth == report.Screen {
		did = "screened"
	}
	t.line("\nlilygate %s %s %s.\nIts verdict is: %s.", did, source, versions(r), r.Verdict)
	if extent := r.Extent(); extent != "" {
		t.line("%s.", extent)
	}
	if news := r.CapabilityNews(); news != "" {
		t.line("%s", news)
	}
	if len(open) == 0 {
		t.line("\n  %s", subject)
	} else if answered := len(r.Findings) - len(open); answered > 0 {
		t.line("This leaves out %s that a reviewer has accepted or waived.", report.Counted(answered, "finding"))
	}
	for _, i := range open {
		f := r.Findings[i]
		t.heading(title(record, i))
		t.line("  %s\n", r.Sentence(f))
		t.proof(f)
		if !f.HasInput() {
			continue
		}
		t.line("\n  The input has the SHA-256 %s.", f.InputSHA256)
		if len(f.Input) > maxInputMailed {
			t.line("  It is too long for this text, so it must be attached.")
			continue
		}
		const width = 72
		t.line("  For base64 --decode --ignore-garbage:\n")
		for chunk := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, f.Input), width) {
			t.line("    %s", chunk)
		}
	}
	for _, failure := range r.Failures {
		t.failure(failure)
	}
	t.coverage(r)
	t.line("\nThis is lilygate's report %s.", r.ID)
}
