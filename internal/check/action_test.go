package check

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
)

func TestTheLineThatHasChangedIsBlamed(t *testing.T) {
	a := report.Action{Path: "/usr/sbin/update", Text: "curl $url", Caller: &report.Action{Path: "DEBIAN/postinst", Text: "update --now"}}
	comment, call, act := change.Line{File: "update.in", Number: 1}, change.Line{File: "debian/postinst", Number: 7}, change.Line{File: "update.in", Number: 9}
	texts := map[change.Line]string{}
	for _, next := range []struct {
		line change.Line
		text string
	}{{comment, "# 2.0"}, {call, "\tupdate --now"}, {act, "curl $url"}} {
		texts[next.line] = next.text
		line, _ := blame(a, texts)
		assert.Equal(t, next.line, line)
	}
}
