package render

import (
	"io"
	"net/url"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"lilygate/internal/report"
)

const behaviorRule = "lilygate/behavior"

// writeSARIF writes SARIF 2.1.0, with the fields that GitHub asks for.
func writeSARIF(w io.Writer, r report.Report) error {
	run := sarif.NewRun().WithTool(sarif.NewTool().WithDriver(sarif.NewToolComponent().WithName("lilygate")))
	run.AddRule(behaviorRule).
		WithShortDescription(message("The new version behaves in a way that is atypical and new")).
		WithFullDescription(message("On some input, the new version makes system calls that are not among its standard behaviours, and that the old version does not make on the same input.")).
		WithHelp(message("Read the marked lines, and replay the input on both versions with lilygate reproduce."))

	invocation := sarif.NewInvocation().WithExecutionSuccessful(r.Verdict.ExitStatus() <= report.Suspicious.ExitStatus())
	if !r.Verdict.Passed() && len(r.Findings) == 0 {
		invocation.AddToolExecutionNotification(sarif.NewNotification().WithLevel("error").WithMessage(plain(r.Reason)))
	}
	run.AddInvocation(invocation)
	run.Properties = sarif.NewPropertyBag().Add("report", r.ID).Add("verdict", r.Verdict).Add("reason", r.Reason)

	for _, finding := range r.Findings {
		result := sarif.NewRuleResult(behaviorRule).WithRuleIndex(0).WithLevel("error").WithMessage(plain(r.Sentence(finding))).
			WithPartialFingerprints(map[string]string{"lilygate/v1": string(finding.Fingerprint())})
		for i, l := range finding.Locations {
			if place := location(l); i == 0 {
				result.AddLocation(place)
			} else {
				result.AddRelatedLocation(place.WithID(i))
			}
		}
		run.AddResult(result)
	}
	log := sarif.NewReport()
	log.AddRun(run)
	return WriteJSON(w, log)
}

func message(text string) *sarif.MultiformatMessageString {
	return sarif.NewMultiformatMessageString().WithText(text)
}

// plain escapes what SARIF would read as a link or a placeholder.
func plain(text string) *sarif.Message {
	return sarif.NewTextMessage(strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(text))
}

func location(l report.Location) *sarif.Location {
	uri := (&url.URL{Path: l.File}).String()
	return sarif.NewLocation().WithMessage(plain("zone: " + string(l.Zone))).WithPhysicalLocation(sarif.NewPhysicalLocation().
		WithArtifactLocation(sarif.NewSimpleArtifactLocation(uri)).
		WithRegion(sarif.NewRegion().WithStartLine(l.Line)))
}
