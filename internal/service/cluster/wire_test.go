package cluster

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"lilygate/internal/digest"
	"lilygate/internal/fixture"
	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
)

func writeShape(w io.Writer, t reflect.Type, seen map[reflect.Type]bool) {
	fmt.Fprint(w, t.Kind(), "(")
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		writeShape(w, t.Elem(), seen)
	case reflect.Struct:
		if !seen[t] {
			seen[t] = true
			for field := range t.Fields() {
				if field.IsExported() && field.Tag.Get("json") != "-" {
					fmt.Fprint(w, field.Name, field.Tag.Get("json"))
					writeShape(w, field.Type, seen)
				}
			}
		}
	}
	fmt.Fprint(w, ")")
}

func TestTheProtocolChangesWithTheMessages(t *testing.T) {
	var shape strings.Builder
	for _, message := range []any{beat{}, beatReply{}, claim{}, claimReply{}, errand{}, errandReply{}, brief{}, receipt{}, yield{}, report.Report{}} {
		writeShape(&shape, reflect.TypeOf(message), map[reflect.Type]bool{})
	}
	shapes := map[string]string{"1": "bb6f87d02a67", "2": "8e2a1ef84f1f", "3": "a975f9ed4205"}
	assert.Equal(t, shapes[Protocol], digest.Key(shape.String()).Short(), "raise Protocol, and add its shape")
}

func TestNoFileOfARunningJobIsDropped(t *testing.T) {
	marks := rapid.Custom(func(t *rapid.T) mark {
		return mark{made: time.Unix(rapid.Int64Range(0, 1).Draw(t, "made"), 0), next: rapid.Uint64Range(1, 9).Draw(t, "next")}
	})
	rapid.Check(t, func(t *rapid.T) {
		now, turns := marks.Draw(t, "now"), rapid.SliceOfN(marks, 0, 3).Draw(t, "turns")
		keep := keepFrom(now, turns)
		assert.True(t, keep == now.next || len(turns) > 0)
		for _, since := range turns {
			assert.True(t, keep == 0 || since.made.Equal(now.made) && keep <= since.next)
		}
	})
}

func FuzzAdmit(f *testing.F) {
	o := fixture.Outcome("a", 2, report.Suspicious, time.Now(), 1)
	reportText, _ := json.Marshal(o.Report)
	yieldText, _ := json.Marshal(yield{New: o.New})
	f.Add(reportText, yieldText)
	f.Fuzz(func(t *testing.T, reportText, yieldText []byte) {
		var (
			r report.Report
			y yield
		)
		if reportBounds.decode(reportText, &r) != nil || yieldBounds.decode(yieldText, &y) != nil {
			return
		}
		if result, err := admit(Terms{Job: job.Job{Pair: o.Case.Pair}}, "w", r, y, nil); err == nil {
			assert.Equal(t, o.Report.New.Digest, result.Report.New.Digest)
			for _, file := range result.Report.Files() {
				assert.Regexp(t, "^[0-9a-f]{64}$", file)
			}
		}
	})
}
