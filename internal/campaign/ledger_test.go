package campaign_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/digest"
	"lilygate/internal/fixture"
	"lilygate/internal/run/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

var ledgerName = flag.String("ledger", "", "resume the benchmarks' results that have this name; by default, those of this very build")

var ledger = sync.OnceValues(func() (string, error) {
	if *ledgerName != "" {
		return *ledgerName, nil
	}
	program, err := os.ReadFile("/proc/self/exe")
	return digest.Of(program).Short(), err
})

// remembered returns what an earlier run kept under a name, or else makes and keeps it.
func remembered[T any](b *testing.B, folder, name string, produce func() T) (value T) {
	b.Helper()
	file := filepath.Join(fixture.Cache(b, filepath.Join("bench", folder)), strings.ReplaceAll(name, "/", "_")+".json")
	if text, err := os.ReadFile(file); err == nil && json.Unmarshal(text, &value) == nil {
		return value
	}
	value = produce()
	text, err := json.Marshal(value)
	require.NoError(b, err)
	require.NoError(b, os.WriteFile(file, text, 0o600))
	return value
}

// rate spells a share with its 95% Wilson interval.
func rate(hits, of int) string {
	const z = 1.96
	n, p := float64(of), float64(hits)/float64(of)
	middle, half := (p+z*z/(2*n))/(1+z*z/n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))/(1+z*z/n)
	return fmt.Sprintf("%d of %d (%.0f to %.0f%%)", hits, of, 100*max(0, middle-half), 100*(middle+half))
}

func TestRateHasWilsonsInterval(t *testing.T) {
	assert.Equal(t, "40 of 40 (91 to 100%)", rate(40, 40))
	assert.Equal(t, "5 of 10 (24 to 76%)", rate(5, 10))
}
