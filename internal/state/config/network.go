package config

import (
	"net"
	"net/netip"
	"strconv"
	"strings"

	"lilygate/internal/tomlfile"
)

// address reads a host and port.
func (c *checker) address(at tomlfile.Place, given *string, sample int) string {
	if given == nil {
		return ""
	}
	address := strings.TrimSpace(*given)
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		c.refuse(at, `%.80q is not a host and port; write one such as "127.0.0.1:%d"`, address, sample)
	}
	return address
}

// IsLoopback reports whether a host, with or without a port, is this machine by its very name.
func IsLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}
