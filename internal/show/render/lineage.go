package render

import (
	"strings"

	"lilygate/internal/model/report"
)

// lineage shows the way from a carrier to what is shipped.
func (t *text) lineage(l report.Lineage) {
	if l.Carrier != "" {
		t.line("  carrier  %s", t.styled(red, l.Carrier))
	}
	if l.Command != "" {
		t.line("  line     %s\n", sourceLine(oneLine(l.Command)))
	}
	for _, link := range l.Chain {
		t.line("    $ %s", clip(sourceLine(oneLine(link.Command)), maxLineShown))
		if link.Output != "" {
			t.line("      %s", t.styled(faint, "-> "+link.Output))
		}
	}
	if l.Shipped != "" {
		t.line("    shipped as %s", t.styled(bold, l.Shipped))
	}
	for _, gain := range l.Gains {
		t.line("      which %s", t.styled(red, gain))
	}
}

// oneLine joins the lines that make hands to a shell as one command.
func oneLine(command string) string {
	return strings.NewReplacer("\\\n", "", "\n", "; ").Replace(command)
}

func (t *text) repository(r *report.Repository) {
	if r == nil {
		return
	}
	t.heading("Compared with upstream's repository")
	t.line("  %s", r.Summary())
	shown := r.Files[:min(len(r.Files), 2*maxUnrunShown)]
	for _, file := range shown {
		t.line("    %s %s", file.Path, t.styled(faint, file.Words()))
	}
	if more := r.Count - len(shown); more > 0 {
		t.line("    and %s more", report.Count(more))
	}
}
