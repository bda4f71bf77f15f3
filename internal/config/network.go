package config

import (
	"net"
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
