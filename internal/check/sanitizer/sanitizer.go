// Package sanitizer owns the reading of what AddressSanitizer and UBSan print.
package sanitizer

import (
	"cmp"
	"path"
	"regexp"
	"strings"
)

// maxFrames is how much of a stack is kept.
const maxFrames = 12

// Fault is one error that a sanitizer reports.
type Fault struct {
	// Kind is free of addresses and values: "heap-buffer-overflow", for one.
	Kind string
	// Function is the innermost one that is the package's, else the innermost.
	Function string
	// Stack holds "function file:line" for each frame, innermost first.
	Stack []string
}

// Signature is the same for faults that one bug causes. It has no line numbers,
// so that it holds from one version to the next.
func (f Fault) Signature() string {
	return f.Kind + " in " + cmp.Or(f.Function, "an unknown function")
}

var (
	address   = regexp.MustCompile(`ERROR: AddressSanitizer: (?:attempting )?([\w-]{1,60})`)
	undefined = regexp.MustCompile(`: runtime error: ([^:,']{1,80})`)
	value     = regexp.MustCompile(`-?\b(0x[[:xdigit:]]+|\d[\d.e+]*)\b`)
	frame     = regexp.MustCompile(`^\s+#(\d+) 0x[[:xdigit:]]+ +(?:in (.{1,200}?) )?(\S{1,300})$`)
)

// Read returns the faults in a program's standard error. sourceDir is where the package was built.
func Read(output, sourceDir string) (faults []Fault) {
	var inStack, located bool
	for line := range strings.Lines(output) {
		if kind := kindOf(line); kind != "" {
			faults, inStack, located = append(faults, Fault{Kind: kind}), true, false
		}
		match := frame.FindStringSubmatch(strings.TrimRight(line, "\r\n"))
		if match == nil || !inStack {
			continue
		}
		fault := &faults[len(faults)-1]
		// A second stack says where the memory came from.
		if inStack = len(fault.Stack) < maxFrames && (match[1] != "0" || len(fault.Stack) == 0); !inStack {
			continue
		}
		place, inTree := strings.CutPrefix(path.Clean(match[3]), sourceDir+"/")
		if fault.Function == "" || inTree && !located {
			fault.Function, located = match[2], inTree
		}
		fault.Stack = append(fault.Stack, strings.TrimSpace(match[2]+" "+place))
	}
	return faults
}

func kindOf(line string) string {
	if match := address.FindStringSubmatch(line); match != nil {
		return match[1]
	}
	if match := undefined.FindStringSubmatch(line); match != nil {
		return strings.TrimSuffix(strings.TrimSpace(value.ReplaceAllString(match[1], "N")), " for type")
	}
	return ""
}
