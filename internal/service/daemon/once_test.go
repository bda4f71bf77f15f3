package daemon

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPassNamesEachFaultOnce(t *testing.T) {
	var f faults
	for _, text := range []string{"a: 404", "b: 404", "a: 404", "a: disk full"} {
		f.add(errors.New(text))
	}
	assert.EqualError(t, errors.Join(f.all...), "a: 404\nb: 404\na: disk full")
}
