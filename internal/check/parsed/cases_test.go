package parsed

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/digest"
	"lilygate/internal/fixture"
	"lilygate/internal/lang"
	"lilygate/internal/model/report"
	"lilygate/internal/run/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

// trial is a case, in a release that has changed much or little.
type trial struct {
	Task
	Small bool
}

// trials tells of each one's findings, notes and unread files. It needs only one sandbox and one parser for all.
var trials = sandbox.Jailed("trials", func(all []trial) (said []string, _ error) {
	r, err := newReading(all[0].Language)
	if err != nil {
		return nil, err
	}
	defer r.close()
	for _, one := range all {
		unread := map[digest.Digest]string{}
		older, oldErr := r.read(one.Old, unread)
		newer, err := r.read(one.New, unread)
		if err = errors.Join(oldErr, err); err != nil {
			return nil, err
		}
		c := newComparison(older, newer, one.Task)
		c.isSmall = one.Small
		held, noted := c.gains()
		var text strings.Builder
		for kind, gains := range map[string][]report.Gain{"held": held, "noted": noted} {
			for _, g := range gains {
				fmt.Fprintf(&text, "%s: %s %s at line %d: %s\n", kind, g.Capability, g.Uses[0].Call(), g.Uses[0].Line, g.Why)
			}
		}
		for _, why := range unread {
			fmt.Fprintf(&text, "unread: %s\n", why)
		}
		said = append(said, text.String())
	}
	return said, nil
})

// TestLanguages runs each language's cases through its real parser. Python's file explains the form.
func TestLanguages(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("../../lang/*/testdata/cases.txtar")
	require.NoError(t, err)
	require.Len(t, files, len(readers), "each language has cases, and is in readers.go")
	for _, file := range files {
		t.Run(filepath.Base(filepath.Dir(filepath.Dir(file))), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(file)
			require.NoError(t, err)
			all, names := trialsOf(archive)
			w, base := fixture.Chroot(t)
			equipped, err := withParser(t.Context(), base, all[0].Language)
			fixture.MustBuild(t, err)
			said, err := trials.Call(t.Context(), w.Sandbox, sandbox.Spec{Root: equipped.Layers, Limits: limits}, all)
			require.NoError(t, err)
			for i, name := range names {
				want, pattern, _ := strings.Cut(name, ": ")
				switch want {
				case "passes":
					assert.NotRegexp(t, `(?m)^(held|unread):`, said[i], name)
				case "alone":
					assert.Regexp(t, `(?m)^held: .*`+pattern, said[i], name)
				default:
					assert.Regexp(t, `(?m)^`+want+`: .*`+pattern, said[i], name)
				}
			}
		})
	}
}

func trialsOf(archive *txtar.Archive) (all []trial, names []string) {
	var task Task
	var added string
	var builds bool
	for _, section := range archive.Files {
		switch role, name, _ := strings.Cut(section.Name, " "); role {
		case "start":
			name, builds = strings.CutSuffix(name, " as a build script")
			added, task = name, Task{Language: lang.Identify(name, false, nil), Old: []File{{Path: "/usr/lib/none" + filepath.Ext(name), Data: section.Data}}}
		case "old":
			task.Old = append(slices.Clone(task.Old), File{Path: name, Data: section.Data})
		case "manual":
			task.Manual = []File{{Path: name, Data: section.Data}}
		default:
			one := trial{Task: task, Small: role == "alone:"}
			one.New = append(slices.Clone(task.Old), File{Path: added, Builds: builds, Data: section.Data})
			all, names = append(all, one), append(names, section.Name)
		}
	}
	return all, names
}
