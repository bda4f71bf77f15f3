package capability

import "fmt"

// Use is a place at which reading shows that code can use a capability.
type Use struct {
	Capability Capability `json:"capability"`
	// Via is what the code calls: a function, a system call, an operator.
	Via string `json:"via"`
	// Subject is what it acts on, where that is a constant: a command, a path, an address.
	Subject string `json:"subject,omitempty"`
	// Path holds the functions from an entry point to the one that makes the call.
	Path  []string `json:"path,omitempty"`
	Entry Entry    `json:"entry,omitempty"`
	// File and Line are the place in the source, if it is known. In machine code they are the package's own word.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Text is that line, if the file ships as source.
	Text string `json:"text,omitempty"`
}

// Entry says how the code of a use comes to run.
type Entry string

const (
	// OnLoad runs in every process that loads the file: a constructor, an ifunc's resolver, a module's top level.
	OnLoad Entry = "load"
	// OnStart is a program's own start.
	OnStart Entry = "start"
	// OnCall is a function that others can call, by its name or through a pointer.
	OnCall Entry = "call"
)

// Function returns the one that makes the call, or "".
func (u Use) Function() string {
	if len(u.Path) == 0 {
		return ""
	}
	return u.Path[len(u.Path)-1]
}

// Call spells the call as a programmer would.
func (u Use) Call() string {
	if u.Subject == "" {
		return u.Via
	}
	return fmt.Sprintf("%s(%q)", u.Via, u.Subject)
}

// Words says when the code runs.
func (e Entry) Words() string {
	switch e {
	case OnLoad:
		return "when it is loaded"
	case OnStart:
		return "when it is started"
	default:
		return "when it is called"
	}
}
