package daemon

import (
	"os"
	"regexp"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"lilygate/internal/show/overview"
)

func TestEachAlertHasItsMetricsAndItsPlaceInTheRunbook(t *testing.T) {
	rules, err := os.ReadFile("../../../configs/alerts.yml")
	require.NoError(t, err)
	runbook, err := os.ReadFile("../../../docs/runbook.md")
	require.NoError(t, err)
	var file struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
	require.NoError(t, yaml.Unmarshal(rules, &file))
	require.NotEmpty(t, file.Groups[0].Rules)

	synctest.Test(t, func(t *testing.T) {
		d := newDistribution(t)
		registry := d.install(watchAll).metrics.registry
		registry.MustRegister(poolCollector{func() (overview.Status, error) { return overview.Status{Pool: &overview.Pool{}}, nil }})
		families, err := registry.Gather()
		require.NoError(t, err)
		var served []string
		for _, family := range families {
			served = append(served, family.GetName())
		}
		for _, rule := range file.Groups[0].Rules {
			assert.Subset(t, served, regexp.MustCompile(`lilygate_\w+`).FindAllString(rule.Expr, -1), rule.Alert)
			assert.Contains(t, string(runbook), "### "+rule.Alert+"\n")
		}
	})
}
