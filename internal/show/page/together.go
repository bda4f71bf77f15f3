package page

import (
	"slices"
	"strconv"
	"strings"

	"lilygate/internal/policy/review"
)

// Together is several reports, for one decision on them all.
type Together struct {
	Reports []Report
	// Refusals says, by id, why a report was not decided with the others.
	Refusals map[string]string
	Draft    Draft
}

func (Together) file() string { return "together.html" }

// Chosen reports whether a report's box is ticked. It is not if the reviewer has cleared it, or someone has decided it meanwhile.
func (t Together) Chosen(r Report) bool {
	isOfIt := func(ticket string) bool { return ParseTicket(ticket).Report == r.ID }
	return r.Vetting().Status == review.Open && (t.Draft.Form == nil || slices.ContainsFunc(t.Draft.Form["report"], isOfIt))
}

// Ticket names a report as it is on the screen: its id, its release's revision, and the other reports whose findings are shown.
func (Together) Ticket(r Report) string {
	words := []string{r.ID, strconv.Itoa(r.Revision())}
	for _, other := range r.Elsewhere() {
		words = append(words, other.Report)
	}
	return strings.Join(words, ":")
}

// ParseTicket returns a request that is bound as a ticket says. A bare id is one too, with no revision.
func ParseTicket(ticket string) review.Request {
	words := strings.Split(ticket, ":")
	request := review.Request{Report: words[0]}
	if len(words) > 1 {
		revision, _ := strconv.Atoi(words[1]) // One that is garbled is then that of a release with no decisions.
		request.Revision, request.Also = &revision, slices.Clone(words[2:])
	}
	return request
}
