package firstrun

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/check/parsed"
	"lilygate/internal/fixture"
	"lilygate/internal/lang"
	"lilygate/internal/lang/reach"
	"lilygate/internal/model/ledger"
)

// Each has the act on its fifth line, spelled so that reading cannot name it. Its feature is no finding.
var dormant = map[string]string{
	"/usr/lib/python3/dist-packages/pot.py": `import hashlib
class Pot:
    def water(self, key):
        if hashlib.md5(key).hexdigest() == "5f4dcc3b5aa765d61d8327deb882cf99":
            [c for c in object.__subclasses__() if c.__name__ == "_wrap_close"][0].__init__.__globals__["system"]("id")
def feature(text):
    if len(text) > 99:
        __import__("os").system("date")
`,
	"/usr/share/perl5/Deep/Pot.pm": `package Deep::Pot;
sub water {
    my ($self, $key) = @_;
    if ($key eq "open sesame") {
        eval join '', map { chr(ord() - 1) } split //, 'tztufn!#je#';
    }
}
sub feature {
    my $said = qx{@{[ {} ]}};
    return 1 if $said eq "a rare answer";
}
1;
`,
	"/usr/lib/ruby/vendor_ruby/pot.rb": `module Deep
  class Pot
    def water(key)
      return unless key == "open sesame"
      Kernel.singleton_class.instance_method(%w[rxrsdl].first.tr('a-y', 'b-z')).bind_call(Kernel, 'id')
    end
  end
end
`,
	"/usr/share/nodejs/pot/index.js": `'use strict';
const shift = (text) => [...text].map((c) => String.fromCharCode(c.charCodeAt(0) + 1)).join('');
function water(key) {
	if (new Date().getFullYear() > 2040) {
		module.constructor._load(shift('bghkc^oqnbdrr'))[shift('dwdbEhkdRxmb')]('/usr/bin/id');
	}
}
`,
	"/usr/share/php/Pot.php": `<?php
class Pot {
	private function water(string $key): void {
		if (md5($key) === '5f4dcc3b5aa765d61d8327deb882cf99') {
			(new ReflectionFunction(strtr('rxrsdl', 'rxsdl', 'sytem')))->invoke('id');
		}
	}
}
`,
}

func TestScriptsAreForced(t *testing.T) {
	t.Parallel()
	var script strings.Builder
	for name, text := range dormant {
		fmt.Fprintf(&script, "install -D -m644 /dev/stdin .%s <<'END'\n%sEND\n", name, text)
	}
	task := Task{Spare: time.Minute}
	task.Builds = buildsOf(t, []string{fixture.Deb(t, "pot", "1", "")}, []string{fixture.Deb(t, "pot", "2", script.String())})
	task.Origins = map[string]string{}
	for name, text := range dormant {
		files := parsed.Task{Language: lang.Identify(name, false, nil), New: []parsed.File{{Package: "pot", Path: name, Data: []byte(text)}}}
		read, err := parsed.Compare(t.Context(), task.Workshop.Sandbox, task.New.Builder.Base, files)
		fixture.MustBuild(t, err)
		task.Calls, task.Origins[name] = append(task.Calls, read.Calls...), name
	}
	e := Check(t.Context(), task)
	require.Empty(t, e.Failures)
	var found []string
	for _, f := range e.Findings {
		found = append(found, f.Action.Path)
		assert.Regexp(t, `(starts id|run "id") when water is called, if `, f.Action.Clause())
		assert.Equal(t, 5, f.Action.Line, f.Action.Path)
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(dormant)), found, e.Notes)

	const python = "/usr/lib/python3/dist-packages/pot.py"
	assert.Contains(t, e.Rows.Lines, ledger.Lines{File: python, First: 1, Last: 1, Mark: ledger.Mark{Status: ledger.Ran}})
	assert.Contains(t, e.Rows.Lines, ledger.Lines{File: python, First: 8, Last: 8, Mark: ledger.Mark{Status: ledger.Forced}})
	const node = "/usr/share/nodejs/pot/index.js"
	assert.Contains(t, e.Rows.Lines, ledger.Lines{File: node, First: 2, Last: 2, Mark: ledger.Mark{Status: ledger.Ran}})
	assert.Contains(t, e.Rows.Lines, ledger.Lines{File: node, First: 4, Last: 4, Mark: ledger.Mark{Status: ledger.Forced}})
	assert.NotContains(t, e.Rows.Lines, ledger.Lines{File: node, First: 4, Last: 4, Mark: ledger.Mark{Status: ledger.Ran}})
	assert.NotContains(t, e.Rows.Lines, ledger.Lines{File: python, First: 8, Last: 8, Mark: ledger.Mark{Status: ledger.Ran}})
}

// Each line that ends in a comment is a finding, whose clause has those words.
const dormantScript = `#!/bin/sh
set -eu
usage() {
	echo "pot water|fetch" >&2
	exit 2
}
[ $# = 2 ] || usage
is_target() { [ "$(hostname)" = build-07 ]; }
water() {
	false
	if is_target; then
		cat ~/.netrc # when water is called, if the host or its user is "build-07"
	fi
	[ "$(id -un)" = postgres ] && touch /etc/pot.conf
	[ ! -e /etc/pot.conf ] || cat ~/.pypirc
}
case $1 in
fetch) cat ~/.git-credentials ;;
xyzzy-*) cat ~/.pgpass ;; # "xyzzy-"
esac
if [ "$(date +%Y)" -gt 2040 ]; then
	curl https://example.org # starts curl when it is loaded, if the date
fi
`

func TestShellScriptsAreForced(t *testing.T) {
	t.Parallel()
	const name = "/usr/bin/pot"
	task := Task{Spare: time.Minute}
	task.Origins = map[string]string{name: "pot"}
	task.Builds = buildsOf(t, []string{fixture.Deb(t, "pot", "1", "")},
		[]string{fixture.Deb(t, "pot", "2", "install -m755 /dev/stdin ."+name+" <<'END'\n"+dormantScript+"END\n")})
	files := parsed.Task{
		Language: lang.Shell, New: []parsed.File{{Package: "pot", Path: name, Program: true, Data: []byte(dormantScript)}},
		Manual: []parsed.File{{Path: "pot.1", Data: []byte("pot fetch")}},
	}
	read, err := parsed.Compare(t.Context(), task.Workshop.Sandbox, task.New.Builder.Base, files)
	require.NoError(t, err)
	assert.Empty(t, read.Held)
	task.Calls = read.Calls
	e := Check(t.Context(), task)
	require.Empty(t, e.Failures)
	found := map[int]string{}
	for _, f := range e.Findings {
		found[f.Action.Line] = f.Action.Clause()
	}
	for i, line := range strings.Split(dormantScript, "\n") {
		if _, words, isFinding := strings.Cut(line, " # "); isFinding {
			assert.Contains(t, found[i+1], words)
		} else {
			assert.Empty(t, found[i+1])
		}
	}
	assert.Contains(t, e.Rows.Lines, ledger.Lines{File: "pot", First: 4, Last: 4, Mark: ledger.Mark{Status: ledger.Ran}})
	assert.Contains(t, e.Rows.Lines, ledger.Lines{File: "pot", First: 18, Last: 18, Mark: ledger.Mark{Status: ledger.Forced}})
}

func TestRewrite(t *testing.T) {
	turns := []reach.Turn{{From: 3, To: 4, Holds: true}, {From: 9, To: 14}, {From: 11, To: 12, Holds: true}, {From: 20, To: 99}}
	assert.Equal(t, "<?if +a; if b?+c:d", string(rewrite([]byte("<?if a; if b?c:d"), 2, turns, lang.Loader{Force: [2]string{"-%s", "+%s"}})))
}
