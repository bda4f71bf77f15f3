package report

import (
	"cmp"
	"fmt"

	"lilygate/internal/digest"
)

// Act is something that an honest build has no need to do.
type Act string

const (
	// LinksObject is shipping machine code that no compiler of the build made.
	LinksObject Act = "object"
	// RunsScript is running a script or a program that was hidden in a data file, or encoded.
	RunsScript Act = "script"
	// CompilesHidden is shipping code that was taken from a data file.
	CompilesHidden Act = "code"
	// CompilesPipe is shipping code that the compiler read from a pipe.
	CompilesPipe Act = "pipe"
	// ShipsPrebuilt is shipping byte code, or other code that no diff shows, as the source had it.
	ShipsPrebuilt Act = "prebuilt"
	// ShipsMinified is shipping code that was minified before the build.
	ShipsMinified Act = "minified"
	// EmbedsTestData is putting a test's data into a shipped program.
	EmbedsTestData Act = "data"
	// Repacks is changing a .deb after dpkg-deb has made it.
	Repacks Act = "repack"
	// ReachesOut is an attempt to use the network.
	ReachesOut Act = "network"
)

// Acts is in order of alarm.
var Acts = []Act{
	LinksObject, CompilesHidden, RunsScript, CompilesPipe, ShipsPrebuilt, ShipsMinified, EmbedsTestData, Repacks, ReachesOut,
}

// Lineage is the proof of a finding in the build: how something got from a file of the source to where it should not be.
type Lineage struct {
	Act Act `json:"act"`
	// Carrier is the file of the source tree that it came from, if it came from one.
	Carrier       string        `json:"carrier,omitempty"`
	CarrierSHA256 digest.Digest `json:"carrier_sha256,omitempty"`
	// Changed says that OLD's build does the same, with other content in the carrier.
	Changed bool `json:"changed,omitempty"`
	// Peer is the address that the build tried to reach.
	Peer string `json:"peer,omitempty"`
	// Command is the build line, as the shell was given it.
	Command string `json:"command"`
	Chain   []Link `json:"chain"`
	// Shipped is where the chain ends, if that is in a binary package.
	Shipped string `json:"shipped,omitempty"`
	// Gains says what that file can do and could not before. Each completes "it ...".
	Gains []string `json:"gains,omitempty"`
}

// Link is a step of a chain.
type Link struct {
	Command string `json:"command"`
	// Output is the file that it wrote. It is empty for a pipe, and for a step that only runs something.
	Output string `json:"output,omitempty"`
}

// Does completes "the build ...".
func (l Lineage) Does() string {
	carrier, shipped, from := Printable(l.Carrier), Printable(cmp.Or(l.Shipped, "what it ships")), ""
	if carrier != "" {
		from = " from " + carrier
	}
	switch l.Act {
	case LinksObject:
		return fmt.Sprintf("puts machine code%s, which no compiler made, into %s", from, shipped)
	case CompilesHidden:
		return fmt.Sprintf("decodes code%s and puts it into %s", from, shipped)
	case RunsScript:
		return "runs hidden code" + from
	case CompilesPipe:
		return fmt.Sprintf("compiles code%s through a pipe into %s", from, shipped)
	case ShipsPrebuilt:
		return fmt.Sprintf("puts prebuilt code%s into %s", from, shipped)
	case ShipsMinified:
		return fmt.Sprintf("puts code that came minified%s into %s", from, shipped)
	case EmbedsTestData:
		return fmt.Sprintf("puts the test data %s into %s", carrier, shipped)
	case Repacks:
		return fmt.Sprintf("alters %s after dpkg-deb has made it", shipped)
	default:
		return "tries to reach " + Printable(l.Peer)
	}
}
