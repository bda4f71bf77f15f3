package libc

import (
	"slices"
	"strings"

	"lilygate/internal/model/capability"
)

// Families are the numbers of the kinds of socket, by the names that follow AF_ and PF_.
var Families = map[string]uint64{"UNIX": 1, "LOCAL": 1, "INET": 2, "INET6": 10, "NETLINK": 16, "PACKET": 17, "ALG": 38}

var (
	familyNames = map[uint64]string{1: "AF_UNIX", 2: "AF_INET", 10: "AF_INET6", 16: "AF_NETLINK", 17: "AF_PACKET", 38: "AF_ALG"}
	// local families reach only this machine.
	local = []string{"AF_UNIX", "AF_NETLINK", "AF_ALG"}
)

func (j *judgement) socket() {
	for _, family := range j.subject.Numbers {
		j.add(capability.Socket, familyNames[family])
	}
	if j.subject.Computed || len(j.subject.Numbers) == 0 {
		j.add(capability.Socket, "")
	}
}

func (j *judgement) address() {
	isNull := !j.subject.Computed && slices.Equal(j.subject.Numbers, []uint64{0})
	if isNull && j.name == "sendto" { // That is send, on a socket that is connected already.
		return
	}
	for _, family := range j.subject.Families {
		j.add(j.usual(), familyNames[family])
	}
	if len(j.subject.Families) == 0 {
		j.add(j.usual(), "")
	}
}

// socketcall is the one system call through which some processors make all the others.
func (j *judgement) socketcall() {
	gives := map[uint64]capability.Capability{
		1: capability.Socket, 2: capability.Listen, 3: capability.Network, 4: capability.Listen, 11: capability.Network,
	}
	for _, n := range j.subject.Numbers {
		j.add(gives[n], "")
	}
	if j.subject.Computed || len(j.subject.Numbers) == 0 {
		j.add(capability.Unresolved, "")
	}
}

// Sockets is what kinds of them a file makes.
type Sockets struct{ local, other bool }

// See takes one of the file's uses into account.
func (s *Sockets) See(u capability.Use) {
	if u.Capability == capability.Socket {
		isLocal := slices.Contains(local, u.Subject)
		s.local, s.other = s.local || isLocal, s.other || !isLocal
	}
}

// Settle returns a use as no more than a socket's, if it stays on this machine: its address says so, or the file
// makes only such sockets.
func (s Sockets) Settle(u capability.Use) capability.Use {
	switch strings.TrimPrefix(u.Via, rawPrefix) {
	case "sendmsg", "sendmmsg":
		if !s.other {
			u.Capability = capability.Socket
		}
	case "connect", "sendto", "bind", "listen":
		if slices.Contains(local, u.Subject) || u.Subject == "" && s.local && !s.other {
			u.Capability = capability.Socket
		}
	}
	return u
}
