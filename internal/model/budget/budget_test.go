package budget_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/budget"
)

func TestChoose(t *testing.T) {
	open := budget.Policy{Least: budget.Teatime, Most: budget.Bedtime}
	for facts, want := range map[budget.Facts]budget.Tier{
		{Lines: 40}:                     budget.Teatime,
		{BuildFiles: 3}:                 budget.Teatime,
		{BuildFiles: 1, BinaryFiles: 1}: budget.Lunchtime,
		{Urgent: true}:                  budget.Lunchtime,
		{Lines: 5_000}:                  budget.Lunchtime,
		{Lines: 100_000, Urgent: true}:  budget.Bedtime,
	} {
		got, _ := open.Choose(facts)
		assert.Equal(t, want, got, "%+v", facts)
	}
	open.Surprise = true
	got, why := open.Choose(budget.Facts{})
	assert.Equal(t, budget.Lunchtime, got)
	assert.Contains(t, why, "at random")
}

func TestTheUploaderCanOnlyRaiseABudget(t *testing.T) {
	tier := rapid.SampledFrom([]budget.Tier{budget.Teatime, budget.Lunchtime, budget.Bedtime})
	rapid.Check(t, func(t *rapid.T) {
		policy := budget.Policy{Least: tier.Draw(t, "least"), Surprise: rapid.Bool().Draw(t, "surprise")}
		policy.Most = tier.Filter(func(most budget.Tier) bool { return !policy.Least.Longer(most) }).Draw(t, "most")
		count := rapid.IntRange(0, 200_000)
		facts := budget.Facts{
			Lines: count.Draw(t, "lines"), BinaryFiles: count.Draw(t, "binary"), BuildFiles: count.Draw(t, "build"), Urgent: rapid.Bool().Draw(t, "urgent"),
		}
		plain, _ := policy.Choose(budget.Facts{})
		got, _ := policy.Choose(facts)
		assert.False(t, plain.Longer(got))
		assert.False(t, policy.Least.Longer(got))
		assert.False(t, got.Longer(policy.Most))
	})
}

func TestIsUrgent(t *testing.T) {
	for text, want := range map[string]bool{
		"high": true, "Critical (security)": true, "medium": false,
		"xz-utils (5.6.1-1) unstable; urgency=HIGH":                 true,
		"a (1) unstable; binary-only=yes, urgency=emergency":        true,
		"high-five (1) unstable; urgency=low":                       false,
		"a (1) unstable; urgency=medium (high for some, not worst)": false,
	} {
		assert.Equal(t, want, budget.IsUrgent(text), text)
	}
}

func TestSteersBuild(t *testing.T) {
	for path, want := range map[string]bool{"m4/build-to-host.m4": true, "debian/rules": true, "src/Makefile.am": true, "src/reconfigure": false, "a.c": false} {
		assert.Equal(t, want, budget.SteersBuild(path), path)
	}
}
