package tomlfile_test

import (
	"cmp"
	"flag"
	"os"
	"testing"
)

// TestMain makes the property tests repeatable. RAPID_SEED picks other cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", cmp.Or(os.Getenv("RAPID_SEED"), "1")); err != nil {
		panic(err)
	}
	m.Run()
}
