package fuzz

import (
	"net"
	"net/netip"
	"strconv"
	"strings"
	"sync"
)

// parseStats reads the "name : value" lines of fuzzer_stats, and the
// "fuzzing.name:value|g" lines of a StatsD packet.
func parseStats(text string) Stats {
	var stats Stats
	for line := range strings.Lines(text) {
		name, rest, _ := strings.Cut(line, ":")
		rest, _, _ = strings.Cut(rest, "|")
		value, err := strconv.ParseUint(strings.TrimSpace(rest), 10, 48)
		if err != nil {
			continue
		}
		switch strings.TrimPrefix(strings.TrimSpace(name), "fuzzing.") {
		case "execs_done":
			stats.Execs = int64(value)
		case "edges_found":
			stats.Edges = int(value)
		}
	}
	return stats
}

func (s *Stats) add(instance Stats) {
	s.Execs += instance.Execs
	s.Edges = max(s.Edges, instance.Edges)
}

// gauges holds what the instances last said over StatsD, the only figures that
// AFL++ gives each second. The target could forge them, so they serve the
// progress display and nothing else.
type gauges struct {
	mu     sync.Mutex
	latest map[netip.AddrPort]Stats
}

// listenForGauges listens on the sandbox's loopback for as long as that lives.
func listenForGauges() (*gauges, error) {
	const statsdPort = 8125
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: statsdPort})
	if err != nil {
		return nil, err
	}
	g := &gauges{latest: map[netip.AddrPort]Stats{}}
	go func() {
		packet := make([]byte, 4096)
		for {
			n, from, err := conn.ReadFromUDPAddrPort(packet)
			if err != nil {
				return
			}
			g.mu.Lock()
			g.latest[from] = parseStats(string(packet[:n]))
			g.mu.Unlock()
		}
	}()
	return g, nil
}

func (g *gauges) read() Stats {
	g.mu.Lock()
	defer g.mu.Unlock()
	var total Stats
	for _, instance := range g.latest {
		total.add(instance)
	}
	return total
}
