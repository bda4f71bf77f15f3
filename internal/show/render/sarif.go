package render

import (
	"cmp"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
)

// rules has one for each kind of finding. Only the first is listed in a report that has none of its kind.
var rules = []struct {
	kind              report.Kind
	short, full, help string
}{
	{
		report.Behavior, "The new version behaves in a way that is atypical and new",
		"On some input, the new version makes system calls that are not among its standard behaviours, and that the old version does not make on the same input.",
		"Read the marked lines, and replay the input on both versions with lilygate reproduce.",
	},
	{
		report.Build, "The new version's build does what an honest build need not",
		"The build ships or runs code that is not plain in the source, or tries to use the network, and the old version's build does not.",
		"Read the marked lines, and look into the carrier file without running it.",
	},
	{
		report.Capability, "The new version can do something grave that the old one could not",
		"Reading the code shows a way from an entry point to a grave capability, such as starting a program, that the old version lacked. It may never have run.",
		"Read the marked lines, and follow the call path in the report.",
	},
	{
		report.Install, "Installing the new version does something grave",
		"When dpkg installs, upgrades or removes the new version, it does something grave that the old version does not.",
		"Read the marked line of the maintainer script.",
	},
	{
		report.Hook, "The new version installs a grave rule for the system",
		"A file that the system acts on later gives a new way to become root, or to run in every process.",
		"Read the file, and the command that it names.",
	},
	{
		report.FirstRun, "The new version does something grave as soon as it runs",
		"When it is started, loaded or tested, the new version does something grave that the old version does not.",
		"Read the marked line, and run it again on both versions with lilygate reproduce.",
	},
}

func ruleID(kind report.Kind) string {
	return "lilygate/" + string(kind)
}

// writeSARIF writes SARIF 2.1.0, with the fields that GitHub asks for.
func writeSARIF(w io.Writer, record review.Record) error {
	r := record.Report
	run := sarif.NewRun().WithTool(sarif.NewTool().WithDriver(sarif.NewToolComponent().WithName("lilygate")))
	indexes := map[report.Kind]int{}
	for i, rule := range rules {
		if i == 0 || slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Kind == rule.kind }) {
			run.AddRule(ruleID(rule.kind)).WithShortDescription(message(rule.short)).WithFullDescription(message(rule.full)).WithHelp(message(rule.help))
			indexes[rule.kind] = len(run.Tool.Driver.Rules) - 1
		}
	}

	invocation := sarif.NewInvocation().WithExecutionSuccessful(r.Verdict.ExitStatus() <= report.Suspicious.ExitStatus())
	if !r.Verdict.Passed() && len(r.Findings) == 0 {
		invocation.AddToolExecutionNotification(sarif.NewNotification().WithLevel("error").WithMessage(plain(r.Reason)))
	}
	run.AddInvocation(invocation)
	run.Properties = sarif.NewPropertyBag().Add("report", r.ID).Add("verdict", r.Verdict).Add("reason", record.Headline()).Add("depth", r.Depth)
	if r.Examined != nil {
		run.Properties.Add("examined", r.Examined).Add("extent", r.Extent())
	}
	if len(r.Capabilities) > 0 {
		run.Properties.Add("capabilities", r.Capabilities)
	}
	for _, i := range record.Order() {
		run.AddResult(resultOf(record, i).WithRuleIndex(indexes[r.Findings[i].Kind]))
	}
	log := sarif.NewReport()
	log.AddRun(run)
	return WriteJSON(w, log)
}

func resultOf(r review.Record, index int) *sarif.Result {
	finding := r.Findings[index]
	result := sarif.NewRuleResult(ruleID(finding.Kind)).WithLevel("error").WithMessage(plain(r.Sentence(finding))).
		WithPartialFingerprints(map[string]string{"lilygate/v1": string(finding.Fingerprint())}).
		WithProperties(sarif.NewPropertyBag().Add("evidence", finding.Evidence).Add("certainty", finding.Certainty().String()))
	// Not every reader heeds a suppression, so the level falls too. The reviewer's reason stays private.
	if answer := r.Answer(index); answer != review.Open {
		result.WithLevel("note").AddSuppression(sarif.NewSuppression().WithKind("external").WithStatus("accepted").
			WithJustification("A reviewer has " + string(answer) + " it."))
	}
	for i, l := range placesOf(finding) {
		if place := location(l); i == 0 {
			result.AddLocation(place)
		} else {
			result.AddRelatedLocation(place.WithID(i))
		}
	}
	return result
}

// placesOf returns at least one, since GitHub refuses a whole file for one result with no location.
func placesOf(f report.Finding) []report.Location {
	places := slices.DeleteFunc(slices.Clone(f.Locations), func(l report.Location) bool { return l.File == "" })
	if l := f.Lineage; l != nil && l.Carrier != "" {
		places = append(places, report.Location{File: l.Carrier, Zone: report.Impact})
	}
	if len(places) > 0 {
		return places
	}
	place := report.Location{File: cmp.Or(strings.TrimLeft(f.ShippedFile(), "/"), "debian/changelog"), Zone: report.Impact}
	if f.Action != nil {
		place.Line = f.Action.Line
	}
	return []report.Location{place}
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
		WithRegion(sarif.NewRegion().WithStartLine(max(l.Line, 1))))
}
