package watched

import (
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"lilygate/internal/run/scriptlog"
	"lilygate/internal/run/tracee"
)

const (
	resolverPort = 53
	maxQuery     = 512
)

func (c scriptCall) useSocket() {
	address, data := c.Args[1], uint64(0)
	switch c.Name() {
	case "sendto":
		address, data = c.Args[4], c.Args[1]
	case "sendmsg", "sendmmsg":
		// A struct msghdr has the address in its first word, and its pieces in the third.
		address, data = c.thread.Word(c.Args[1]), c.thread.Word(c.thread.Word(c.Args[1]+16))
		if !c.IsNative() {
			address = uint64(uint32(address))
		}
	}
	spelt := tracee.SocketAddress(c.thread.Read(address, unix.SizeofSockaddrInet6))
	// With no port, getaddrinfo only asks the kernel for a route.
	if peer, err := netip.ParseAddrPort(spelt); err == nil && peer.Port() != 0 {
		c.follow(c.thread, peer.Addr().String())
		if c.Name() == "bind" {
			c.act(scriptlog.Listen, spelt, "")
		} else {
			c.act(scriptlog.Reach, spelt, "")
			c.asking = peer.Port() == resolverPort
		}
	}
	if c.asking && data != 0 {
		if name := askedFor(c.thread.Read(data, maxQuery)); name != "" {
			c.act(scriptlog.LookUp, name, "")
		}
	}
}

// askedFor returns the name in a query, since the sandbox has no resolver that could turn it into an address.
func askedFor(message []byte) string {
	var parser dnsmessage.Parser
	if _, err := parser.Start(message); err != nil {
		return ""
	}
	question, err := parser.Question()
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(question.Name.String(), ".")
}
