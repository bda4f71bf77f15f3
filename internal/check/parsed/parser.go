package parsed

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"regexp"
	"time"

	"lilygate/internal/lang"
	"lilygate/internal/lang/syntax"
)

// maxParsing is how long one file may take.
const maxParsing = 5 * time.Minute

// parser talks to a language's own, which it starts when it is first needed and again if a file ends it.
type parser struct {
	lang.Reader
	process *exec.Cmd
	end     context.CancelFunc
	names   io.Writer
	trees   *bufio.Reader
}

var plainSuffix = regexp.MustCompile(`^\.\w+$`)

// parse returns a node of the kind Error if the fault is the file's.
func (p *parser) parse(name string, data []byte) (*syntax.Node, error) {
	if len(data) > MaxFile {
		return refusal("it is larger than the limit of %d MiB", MaxFile>>20), nil
	}
	if p.Parse != nil {
		tree, err := p.Parse(data)
		if err != nil {
			return refusal("%v", err), nil
		}
		return tree, nil
	}
	// The package's own name for it could hold anything. Only the suffix may tell a dialect.
	copied := path.Join(os.TempDir(), "file"+plainSuffix.FindString(path.Ext(name)))
	if err := os.WriteFile(copied, data, 0o600); err != nil {
		return nil, err
	}
	if err := p.start(); err != nil {
		return nil, fmt.Errorf("start the parser: %w", err)
	}
	line, err := p.ask(copied)
	if err != nil {
		p.close()
		return refusal("it ended the parser, or took it more than %s: %v", maxParsing, err), nil
	}
	tree := &syntax.Node{}
	if err := json.Unmarshal(line, tree); err != nil {
		return refusal("%v", err), nil
	}
	return tree, nil
}

func refusal(format string, args ...any) *syntax.Node {
	return &syntax.Node{Kind: syntax.Error, Text: fmt.Sprintf(format, args...)}
}

func (p *parser) ask(file string) ([]byte, error) {
	defer time.AfterFunc(maxParsing, p.end).Stop()
	if _, err := fmt.Fprintln(p.names, file); err != nil {
		return nil, err
	}
	return p.trees.ReadBytes('\n')
}

func (p *parser) start() (err error) {
	if p.process != nil {
		return nil
	}
	ctx, end := context.WithCancel(context.Background())
	p.process, p.end = exec.CommandContext(ctx, p.Parser[0], p.Parser[1:]...), end
	if p.names, err = p.process.StdinPipe(); err != nil {
		return err
	}
	out, err := p.process.StdoutPipe()
	if err != nil {
		return err
	}
	p.trees = bufio.NewReader(out)
	return p.process.Start()
}

func (p *parser) close() {
	if p.process != nil {
		p.end()
		_ = p.process.Wait() // It was killed.
		p.process = nil
	}
}
