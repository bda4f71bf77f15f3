package pair_test

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/fixture"
	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/pair"
)

// release makes one whose upstream tarball and packaging have the given content.
func release(version, upstream, packaging string) *job.Release {
	return &job.Release{Package: source.Package{Name: "sprout", Version: version, Files: []source.File{
		{Name: "sprout.orig.tar.xz", SHA256: digest.Of([]byte(upstream))},
		{Name: "sprout.debian.tar.xz", SHA256: digest.Of([]byte(version + packaging))},
	}}}
}

func TestChoose(t *testing.T) {
	shipped := release("1.0-1", "one", "")
	for name, c := range map[string]struct {
		incoming            *job.Release
		due, withoutRevised bool
	}{
		"a new upstream version":          {release("1.1-1", "two", ""), true, true},
		"the shipped release":             {release("1.0-1", "one", ""), false, false},
		"an older version in an overlay":  {release("1.0~rc1-1", "zero", ""), false, false},
		"a new revision":                  {release("1.0-2", "one", ""), true, false},
		"a new revision, another tarball": {release("1.0-2", "swapped", ""), true, true},
		"other content, the same version": {release("1.0-1", "one", "patched"), true, true},
	} {
		p, due := pair.Choose(shipped, *c.incoming, nil)
		assert.Equal(t, c.due, due, name)
		if due {
			assert.Equal(t, job.Pair{Old: shipped, New: *c.incoming}, p, name)
		}
		assert.Equal(t, c.withoutRevised, due && !pair.OnlyRevises(p), name)
	}
}

func TestNoPredecessorMeansBaseline(t *testing.T) {
	p, due := pair.Choose(nil, *release("1.0-1", "one", ""), nil)
	assert.True(t, due)
	assert.Nil(t, p.Old)
}

func TestASuspiciousReleaseIsNeverOld(t *testing.T) {
	good, bad, worse := release("1", "good", ""), release("2", "bad", ""), release("3", "worse", "")
	distrusted := pair.Distrusted{bad.Package.Digest(): good, worse.Package.Digest(): bad}
	p, _ := pair.Choose(worse, *release("4", "next", ""), distrusted)
	assert.Equal(t, good, p.Old)
	afterRemoval := pair.All(nil, map[string]job.Release{"sprout": *release("4", "next", "")}, distrusted)
	assert.Equal(t, good, afterRemoval[0].Old)

	rapid.Check(t, func(t *rapid.T) {
		nth := func(n int) *job.Release { return release(fmt.Sprint(n), fmt.Sprint(n), "") }
		distrusted := pair.Distrusted{}
		for n, before := range rapid.MapOf(rapid.IntRange(0, 5), rapid.IntRange(0, 5)).Draw(t, "distrusted") {
			distrusted[nth(n).Package.Digest()] = nth(before)
		}
		p, due := pair.Choose(nth(rapid.IntRange(0, 5).Draw(t, "shipped")), *nth(6), distrusted)
		assert.True(t, due)
		if p.Old != nil {
			assert.NotContains(t, distrusted, p.Old.Package.Digest())
		}
	})
}

func TestLatestComparesAsDpkgDoes(t *testing.T) {
	overlay := release("1:0.9-1", "overlay", "")
	latest := pair.Latest([]job.Release{*release("1:0.9-1", "base", ""), *release("10.0-1", "", ""), *overlay})
	assert.Equal(t, map[string]job.Release{"sprout": *overlay}, latest)
}

func TestARenamedSourceFollowsItsFamily(t *testing.T) {
	named := func(versions map[string]string) map[string]job.Release {
		releases := map[string]job.Release{}
		for name, version := range versions {
			releases[name] = *release(version, version, "")
		}
		return releases
	}
	family := func(name string) string { return map[byte]string{'p': "php"}[name[0]] }
	incoming := named(map[string]string{"php8.4": "8.4-1", "php8.1": "8.1-2", "php5": "5-1", "stranger": "9-1"})
	shipped := named(map[string]string{"php8.1": "8.1-1", "php8.2": "8.2-1", "php9": "9-1", "other": "1-1"})
	compared := map[string]string{}
	for _, p := range pair.All(pair.Renamed(shipped, incoming, family), incoming, nil) {
		if p.Old != nil {
			compared[p.New.Package.Version] = p.Old.Package.Version
		}
	}
	assert.Equal(t, map[string]string{"8.4-1": "8.2-1", "8.1-2": "8.1-1"}, compared)
}

func TestNothingThatAnUploaderWritesHidesAnUpload(t *testing.T) {
	// An entry is a version, which "!" marks as unreadable and "+" as Extra-Source-Only.
	suite := func(entries string) (releases []job.Release) {
		for entry := range strings.FieldsSeq(entries) {
			version := strings.Trim(entry, "!+")
			r := *release(version, version, "")
			r.Package.Extra = strings.HasSuffix(entry, "+")
			if strings.HasSuffix(entry, "!") {
				r.Package, _ = source.Unreadable("sprout", []string{version}, digest.Key(entries), errors.New("malformed"))
			}
			releases = append(releases, r)
		}
		return releases
	}
	for suites, want := range map[[2]string]string{
		{"1", "2!"}: "1 -> 2!", {"1", "! 2"}: "1 -> unknown!", {"2", "1! 2"}: "", {"2!", "1 2!"}: "", {"1!", "2"}: "1 -> 2",
		{"1", "2+"}: "1 -> 2", {"1", "1 2+"}: "1 -> 2!", {"1", "2 3+"}: "1 -> 3!", {"1", "1+ 2"}: "1 -> 2",
		{"1+", "2"}: "1 -> 2", {"1+", "1+"}: "", {"1+", "1"}: " -> 1", {"1 3+", "2"}: "1 -> 2",
	} {
		got := ""
		for _, p := range pair.All(pair.Latest(suite(suites[0])), pair.Incoming(suite(suites[1])), nil) {
			got = cmp.Or(p.Old, &job.Release{}).Package.Version + " -> " + p.New.Package.Version
			if p.New.Package.Unreadable != "" {
				got += "!"
			}
		}
		assert.Equal(t, want, got, suites)
	}
}

func TestPredecessor(t *testing.T) {
	owners := map[string]string{"libash1": "ash", "ash-tools": "ash", "birch": "birch"}
	for want, claims := range map[string]pair.Claims{
		"":      {Builds: []string{"cedar"}, Replaces: []string{"gone"}},
		"ash":   {Builds: []string{"birch", "libash1", "ash-tools"}},
		"birch": {Builds: []string{"birch"}, Replaces: []string{"libash1", "ash-tools"}},
	} {
		assert.Equal(t, want, pair.Predecessor(claims, owners))
	}
}

func TestASuccessorIsVettedWhateverItsVersion(t *testing.T) {
	older, newer := fixture.Release("ash", 9), fixture.Release("birch", 1)
	pairs := pair.All(map[string]job.Release{"birch": older}, map[string]job.Release{"birch": newer}, nil)
	assert.Equal(t, []job.Pair{{Old: &older, New: newer}}, pairs)
}
