package vet

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzParseOperand(f *testing.F) {
	for _, text := range []string{"cJSON/Bookworm", "zlib=1:1.3-1", "./a.DSC", "a/b/c", "=1", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		switch operand, err := ParseOperand(text); {
		case err != nil:
			assert.ErrorAs(t, err, new(*OperandError))
		case operand.Path != "":
			assert.Equal(t, Operand{Path: text}, operand)
		default:
			assert.NotEmpty(t, operand.Source)
			assert.NotEqual(t, operand.Suite == "", operand.Version == "")
			assert.False(t, strings.ContainsAny(operand.Source+operand.Suite, "/="))
		}
	})
}
