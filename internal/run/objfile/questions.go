package objfile

import (
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"lilygate/internal/model/capability"
)

// Question is something that a program asks of the world, and that is no part of its input.
type Question string

// AsksID is for the number of the user, the group or the host.
const (
	AsksDate     Question = "date"
	AsksHost     Question = "host"
	AsksUser     Question = "user"
	AsksID       Question = "id"
	AsksVariable Question = "variable"
)

var questions = func() map[string]Question {
	all := map[string]Question{}
	for question, names := range map[Question]string{
		AsksDate: "time gettimeofday clock_gettime timespec_get", AsksHost: "gethostname uname",
		AsksUser: "getlogin getlogin_r getpwuid getpwuid_r", AsksID: "getuid geteuid getgid getegid gethostid",
		AsksVariable: "getenv secure_getenv",
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = question
		}
	}
	return all
}()

// Asks is empty unless the spot is one of [Changed.Questions].
func (s Spot) Asks() Question {
	if s.Call == "" {
		return ""
	}
	return questions[strings.TrimSuffix(capability.Plain(s.Call), "_chk")]
}

// Questions returns the calls with which the changed functions read the clock, the host, the user or a variable.
func (c *Changed) Questions() []Spot {
	if len(c.rows) == 0 || !c.file.isAMD64() {
		return nil
	}
	return unlessMalformed(func() (spots []Spot, _ error) {
		imports := c.file.imports()
		for _, piece := range c.pieces() {
			for _, i := range decode(piece) {
				if i.Op != x86asm.CALL && i.Op != x86asm.JMP || i.refersTo() == 0 {
					continue
				}
				if spot := (Spot{Address: i.address, Line: piece.Line, Test: i.code, Call: imports(i.refersTo())}); spot.Asks() != "" {
					spots = append(spots, spot)
				}
			}
		}
		return spots, nil
	})
}

// Subject returns the text that a call is given first, such as a variable's name.
func (cpu CPU) Subject() string {
	return cpu.text(cpu.Registers[rdi])
}
