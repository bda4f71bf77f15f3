package page

import (
	"slices"

	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
)

const gateRows = 200

// Gate is what waits between two suites.
type Gate struct {
	// Rulings is in order of name.
	Rulings []gate.Ruling
	// Show is a tab's name, and From the name at which the page starts.
	Show, From string
	// Listings holds those of the reports on which the page's rulings rest.
	Listings map[string]review.Listing
}

func (Gate) file() string { return "gate.html" }

// Tab is one kind of ruling.
type Tab struct {
	Name, Title string
	Current     bool
	Rulings     []gate.Ruling
	// Next is where the following page starts, if there is one.
	Next  string
	Count int
}

// Tabs sorts the rulings. The current tab keeps a page of its own.
func (g Gate) Tabs() []Tab {
	tabs := []Tab{{Name: "held", Title: "Held"}, {Name: "unvetted", Title: "Passing unvetted"}, {Name: "passing", Title: "Other passing"}}
	current := max(0, slices.IndexFunc(tabs, func(t Tab) bool { return t.Name == g.Show }))
	tabs[current].Current = true
	for _, r := range g.Rulings {
		t := &tabs[2]
		if r.Held {
			t = &tabs[0]
		} else if r.Unvetted() {
			t = &tabs[1]
		}
		switch t.Count++; {
		case !t.Current || r.Source < g.From || t.Next != "":
		case len(t.Rulings) >= gateRows && r.Source != t.Rulings[len(t.Rulings)-1].Source:
			t.Next = r.Source
		default:
			t.Rulings = append(t.Rulings, r)
		}
	}
	return tabs
}

// Reports returns the ids of those on which the page's rulings rest.
func (g Gate) Reports() (ids []string) {
	for _, tab := range g.Tabs() {
		for _, r := range tab.Rulings {
			ids = append(ids, r.Report)
		}
	}
	return ids
}
