package watched

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLineOfShell(t *testing.T) {
	s := shell{
		lines:   strings.Split("#!/bin/sh\n. /lib/functions\nmkdir /a\n$program /b\neval \"$command\"\ntidy", "\n"),
		sourced: []sourced{{lines: strings.Split("tidy() {\n\n\trm /c\n}", "\n"), at: 2}},
	}
	for _, c := range []struct {
		count, last int
		subject     string
		want        int
	}{
		{3, 2, "/usr/bin/mkdir", 3},
		{4, 3, "/usr/bin/touch", 4},
		{3, 5, "/usr/bin/rm", 2},
		{1, 5, "/usr/bin/chmod", 5},
		{4, 5, "/usr/bin/chmod", 5},
		{900, 4, "/usr/bin/chmod", 4},
		{-1, 0, "", 0},
	} {
		assert.Equal(t, c.want, s.line(c.count, c.last, c.subject), c)
	}
}
