package report

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Circumstance is what both versions were told of the world, where that is not as the sandbox has it.
type Circumstance struct {
	// Date counts the seconds since 1970.
	Date int64  `json:"date,omitempty"`
	Host string `json:"host,omitempty"`
	User string `json:"user,omitempty"`
	// ID is the number of the user, the group and the host, in decimal.
	ID string `json:"id,omitempty"`
	// Variables holds NAME=VALUE.
	Variables []string `json:"variables,omitempty"`
}

// String is a clause that starts with "when".
func (c Circumstance) String() string {
	var facts []string
	if c.Date != 0 {
		facts = append(facts, "the date is "+time.Unix(c.Date, 0).UTC().Format(time.DateTime))
	}
	return Printable("when " + strings.Join(append(facts, c.timeless()...), " and "))
}

// timeless leaves out the date, of which many may do.
func (c Circumstance) timeless() (facts []string) {
	for _, fact := range [][2]string{{"the host is %q", c.Host}, {"the user is %q", c.User}, {"the user's or the host's id is %s", c.ID}} {
		if fact[1] != "" {
			facts = append(facts, fmt.Sprintf(fact[0], fact[1]))
		}
	}
	for _, variable := range slices.Sorted(slices.Values(c.Variables)) {
		name, value, _ := strings.Cut(variable, "=")
		facts = append(facts, fmt.Sprintf("%s is %q", name, value))
	}
	return facts
}
