package scout

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"lilygate/internal/model/recipe"
	"lilygate/internal/run/build"
	"lilygate/internal/run/sandbox"
)

const (
	sourceMount = "/source"
	treeDir     = sourceMount + "/tree"
	shippedDir  = "/shipped"

	surveyTime = 10 * time.Minute
	// maxTextSize is the largest source file, header or manual page that is read.
	maxTextSize = 4 << 20
)

// survey is what can be told of a package by reading it, and asking its programs for help.
type survey struct {
	// Samples are the likeliest inputs first.
	Samples, Tokens [][]byte
	Harnesses       []recipe.Target
	Commands        []command
	Libraries       []library
	// HasSocket says that systemd starts one of its programs for each connection.
	HasSocket bool
}

type surveyRequest struct {
	// Tree lists the source's files, and Binaries the ELF files that are installed.
	Tree, Binaries []string
	// Changed holds the symbols of the functions that have changed.
	Changed []string
}

var surveyor = sandbox.NewFunc("survey", func(in *sandbox.Inside, r surveyRequest) (s survey, err error) {
	err = in.Enter(func(*sandbox.Jail) error {
		source, starts := tree{root: treeDir, files: r.Tree}, readStarts(build.RecordedDir)
		tokens, isCompared := source.tokens()
		s = survey{
			Samples: source.samples(starts), Tokens: tokens, Harnesses: source.harnesses(),
			Commands: findCommands(r.Binaries, starts, isCompared), Libraries: findLibraries(r.Binaries, r.Changed), HasSocket: hasSocket(),
		}
		return nil
	})
	return s, err
})

// tree is a source tree.
type tree struct {
	root  string
	files []string
}

func (t tree) read(name string, limit int64) []byte {
	return readFile(filepath.Join(t.root, name), limit)
}

// readFile returns nil for anything but a regular file within the limit.
func readFile(name string, limit int64) []byte {
	file, err := os.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil
	}
	content, _ := io.ReadAll(io.LimitReader(file, limit))
	return content
}

// shippedUnder returns the installed path of each file that the package has under a directory.
func shippedUnder(dir string) (names []string) {
	_ = filepath.WalkDir(shippedDir+dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, strings.TrimPrefix(name, shippedDir))
		}
		return nil
	})
	return names
}

var notPlain = regexp.MustCompile(`\W+`)

// plain makes of any text a name that suits a file, a target and, after a letter, C.
func plain(text string) string {
	const longest = 48
	text = notPlain.ReplaceAllString(text, "_")
	return text[:min(len(text), longest)]
}
