package force

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/lang"
	"lilygate/internal/lang/c"
	"lilygate/internal/lang/literal"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/run/diff"
	"lilygate/internal/run/sandbox"
)

// readingTime is the limit on one reading of the source trees.
const readingTime = 10 * time.Minute

// eachFile visits the files of a tree that have a fitting name, until visit says that it is done.
func eachFile(tree string, fits func(name string) bool, visit func(name string, text []byte) (done bool)) error {
	return fs.WalkDir(os.DirFS(tree), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !fits(name) {
			return err
		}
		if info, err := entry.Info(); err != nil || info.Size() > c.MaxSize {
			return err
		}
		text, err := os.ReadFile(path.Join(tree, name))
		if err == nil && visit(name, text) {
			return fs.SkipAll
		}
		return err
	})
}

// widen adds to the change the lines whose code it changes from afar: each use of a changed macro that
// has a condition, and all of a file that gains a #line directive or is named by one, since its lines may claim any number.
func widen(ctx context.Context, b check.Builds) (change.Change, error) {
	wide, err := widener.Call(ctx, b.Workshop.Sandbox, b.Trees().Spec(readingTime), b.Change.Ranges)
	if err != nil {
		return change.Change{}, fmt.Errorf("find the uses of the changed macros: %w", err)
	}
	return change.Change{Tree: b.Change.Tree, Ranges: wide}, nil
}

var widener = sandbox.Jailed("force-widen", func(ranges map[string][]change.Range) (map[string][]change.Range, error) {
	changed, macros, wide := change.Change{Ranges: ranges}, map[string]bool{}, maps.Clone(ranges)
	var claimed []string
	err := eachFile(diff.NewDir, func(name string) bool { return c.IsSource(name) && ranges[name] != nil }, func(name string, text []byte) bool {
		outline := c.OutlineOf(text, func(line int) bool { return changed.Has(name, line) })
		maps.Copy(macros, outline.Macros)
		if outline.Renumbers {
			claimed = append(append(claimed, name), outline.Claims...)
		}
		return false
	})
	if err == nil && claimed != nil {
		isClaimed := func(name string) bool {
			return slices.ContainsFunc(claimed, func(claim string) bool { return path.Base(claim) == path.Base(name) })
		}
		err = eachFile(diff.NewDir, isClaimed, func(name string, _ []byte) bool {
			wide[name] = []change.Range{{First: 1, Last: 1 << 30}}
			return false
		})
	}
	if err != nil || len(macros) == 0 {
		return wide, err
	}
	return wide, eachFile(diff.NewDir, c.IsSource, func(name string, text []byte) bool {
		for _, line := range c.LinesWith(text, macros) {
			if !(change.Change{Ranges: wide}).Has(name, line) {
				at, _ := slices.BinarySearchFunc(wide[name], line, func(r change.Range, line int) int { return r.First - line })
				wide[name] = slices.Insert(wide[name], at, change.Range{First: line, Last: line})
			}
		}
		return false
	})
})

// knowledge is what the sources say of a condition.
type knowledge struct {
	// InOld says that it is no news. Quote is a line of NEW's documentation that names it, after the file's name.
	InOld bool
	// Moved says that it is so because OLD has its lines, and not just its constant.
	Moved bool
	Quote string
}

type question struct {
	// Spellings is empty for what no documentation can excuse.
	Spellings []string
	// Literals holds the ways in which C may have it.
	Literals []string
	Lines    []report.Location
}

func lookUp(ctx context.Context, b check.Builds, w wait, lines []report.Location) (knowledge, error) {
	var q question
	// The use of a changed macro reads as it did.
	if !slices.ContainsFunc(lines, func(l report.Location) bool { return l.Zone != report.Impact && !b.Change.Has(l.File, l.Line) }) {
		q.Lines = lines
	}
	if w.kind == report.ForConstant || w.kind == report.ForVariable {
		q.Spellings, q.Literals = slices.Clone(w.spellings), slices.Clone(w.literals)
		for _, whole := range continuations(w, lines) {
			q.Spellings, q.Literals = append(q.Spellings, bare(whole)), append(q.Literals, strconv.Quote(whole))
		}
	}
	known, err := reader.Call(ctx, b.Workshop.Sandbox, b.Trees().Spec(readingTime), q)
	if err != nil {
		err = fmt.Errorf("search the documentation: %w", err)
	}
	return known, err
}

// continuations returns the texts in a condition of which its key is the start, as "verb" is in strncmp(word, "verbose", 4).
func continuations(w wait, lines []report.Location) (texts []string) {
	key, err := strconv.Unquote(w.value)
	if err != nil {
		return nil
	}
	for _, line := range lines {
		for _, constant := range literal.Scan(line.Text) {
			if line.Zone != report.Impact && strings.HasPrefix(constant.Text, key) {
				texts = append(texts, constant.Text)
			}
		}
	}
	return texts
}

var reader = sandbox.Jailed("force-read", func(q question) (known knowledge, err error) {
	if moved := hasOnlyMoved(q.Lines); moved || len(q.Spellings) == 0 {
		return knowledge{InOld: moved, Moved: moved}, nil
	}
	isCode := func(name string) bool { return c.IsSource(name) || lang.Identify(name, false, nil) != "" }
	err = eachFile(diff.OldDir, isCode, func(_ string, text []byte) bool {
		text = bytes.ToLower(text)
		known.InOld = slices.ContainsFunc(q.Literals, func(spelled string) bool { return bytes.Contains(text, []byte(strings.ToLower(spelled))) })
		return known.InOld
	})
	if err != nil || known.InOld {
		return known, err
	}
	known.Quote, err = quoteFrom(diff.NewDir, q.Spellings)
	return known, err
})

// NewlyDocumented returns a line of NEW's documentation that names a word, unless OLD's does too.
func NewlyDocumented(ctx context.Context, b check.Builds, word string) (string, error) {
	return newsReader.Call(ctx, b.Workshop.Sandbox, b.Trees().Spec(readingTime), word)
}

var newsReader = sandbox.Jailed("force-news", func(word string) (string, error) {
	if old, err := quoteFrom(diff.OldDir, []string{word}); old != "" || err != nil {
		return "", err
	}
	return quoteFrom(diff.NewDir, []string{word})
})

// quoteFrom returns a line of a tree's documentation that has one of some words, after the file's name.
func quoteFrom(tree string, words []string) (quote string, _ error) {
	err := eachFile(tree, isDocumentation, func(name string, text []byte) bool {
		if literal.IsHeader(name) && slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) }) {
			text = commentsOf(text)
		}
		quote = lang.Quote(name, text, words...)
		return quote != ""
	})
	return quote, err
}

// commentOrString matches a string too, since that may hold what looks like a comment.
var commentOrString = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*|"(\\.|[^"\\\n])*"`)

// commentsOf returns those of a header, which are all the manual that many libraries have.
func commentsOf(header []byte) []byte {
	comments := slices.DeleteFunc(commentOrString.FindAll(header, -1), func(token []byte) bool { return token[0] == '"' })
	return bytes.Join(comments, []byte("\n"))
}

// isDocumentation takes in a header, for its comments.
func isDocumentation(name string) bool {
	return lang.IsManual(name) || literal.IsHeader(name) && !lang.OnlyRepeats(name)
}

// hasOnlyMoved reports whether OLD has each of some lines in the same file, but for its spaces.
func hasOnlyMoved(lines []report.Location) bool {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	for _, line := range lines {
		text, err := os.ReadFile(path.Join(diff.OldDir, line.File))
		isSame := func(old string) bool { return squeeze(old) == squeeze(line.Text) }
		if err != nil || squeeze(line.Text) == "" || !slices.ContainsFunc(strings.Split(string(text), "\n"), isSame) {
			return false
		}
	}
	// A short condition by itself reads like any other.
	const distinctive = 24
	return slices.ContainsFunc(lines, func(l report.Location) bool {
		return l.Zone == report.Both || l.Zone == report.Trigger && len(squeeze(l.Text)) >= distinctive
	})
}
