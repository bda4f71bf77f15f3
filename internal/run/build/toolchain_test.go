package build

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSourcesAreFoundByTheirContent(t *testing.T) {
	root, files := t.TempDir(), fstest.MapFS{}
	for name, content := range map[string]string{
		"tree/src/a/__init__.py": "", "tree/src/b/__init__.py": "", "shipped/lib/b/__init__.py": "",
		"tree/run.py": "#!/usr/bin/env python\nx", "shipped/lib/run.py": "#!/usr/bin/python3\nx",
		"tree/made.py": "x", "shipped/lib/made.py": "y",
	} {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	require.NoError(t, os.CopyFS(root, files))
	want := map[string]string{"/lib/b/__init__.py": "src/b/__init__.py", "/lib/run.py": "run.py"}
	assert.Equal(t, want, findSources(root+"/shipped", root+"/tree", []string{".py"}))
}
