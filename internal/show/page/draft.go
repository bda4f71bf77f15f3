package page

import (
	"net/url"
	"slices"
)

// Draft is a decision that was not recorded, to be shown again with nothing lost.
type Draft struct {
	// Form holds all that was typed and chosen.
	Form    url.Values
	Problem string
}

// Reason is what was typed.
func (d Draft) Reason() string {
	return d.Form.Get("reason")
}

// Chose reports whether a field had a value. With no draft, it returns what the form starts with.
func (d Draft) Chose(field, value string, byDefault bool) bool {
	if d.Form == nil {
		return byDefault
	}
	return slices.Contains(d.Form[field], value)
}
