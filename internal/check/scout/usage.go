package scout

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"lilygate/internal/model/recipe"
)

const (
	maxPrograms = 200
	// maxForms bounds the command lines that are learnt from each source, and maxOptions the options.
	maxForms   = 24
	maxOptions = 100
	helpTime   = time.Second
	maxHelp    = 256 << 10

	input  = recipe.InputPlaceholder
	output = "/tmp/output"
)

// command is a program, with the ways in which it might be run.
type command struct {
	Path string
	// Forms are lists of arguments that may make it read the input. Options may be added to one.
	Forms, Options [][]string
	// Choices holds options with values that their descriptions name.
	Choices [][]string
	// Serves holds the arguments with which it may be a server. IsServer says that it was seen to be one.
	Serves   [][]string
	IsServer bool
}

// commonForms suit most programs. The last two are for those that take an expression first.
var commonForms = [][]string{{input}, {}, {input, output}, {"-"}, {input, input}, {".", input}, {"1", input}}

var onPath = regexp.MustCompile(`^/(usr|opt/trimmed)/(s?bin|games)/[^/\s]+$`)

func findCommands(binaries []string, starts []start, isCompared map[string]bool) (commands []command) {
	manuals := append(shippedUnder("/usr/share/man"), shippedUnder("/opt/trimmed/share/man")...)
	for _, program := range slices.Sorted(slices.Values(binaries)) {
		if !onPath.MatchString(program) || len(commands) == maxPrograms {
			continue
		}
		texts := []string{help(program)}
		for _, page := range manuals {
			if strings.Contains(page, "/share/man/man") && strings.HasPrefix(path.Base(page), path.Base(program)+".") {
				texts = append(texts, plainText(gunzip(readFile(shippedDir+page, maxTextSize))))
			}
		}
		text := strings.Join(texts, "\n")
		c := readUsage(program, text)
		c.Choices = readChoices(text, isCompared)
		c.Forms = distinctForms(slices.Concat(spread(testedForms(program, starts), maxForms), commonForms, c.Forms))
		c.Serves = serving(c)
		commands = append(commands, c)
	}
	return commands
}

// bounded keeps the start of what is written to it.
type bounded struct{ text []byte }

func (b *bounded) Write(p []byte) (int, error) {
	b.text = append(b.text, p[:min(len(p), maxHelp-len(b.text))]...)
	return len(p), nil
}

func help(program string) string {
	var said bounded
	for _, option := range []string{"--help", "-h"} {
		ctx, cancel := context.WithTimeout(context.Background(), helpTime)
		cmd := exec.CommandContext(ctx, program, option)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = "/tmp", []string{"HOME=/tmp"}, &said, &said, helpTime
		_ = cmd.Run() // Many print their usage as an error.
		cancel()
	}
	return string(said.text)
}

func gunzip(packed []byte) string {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return string(packed)
	}
	text, _ := io.ReadAll(io.LimitReader(reader, maxTextSize))
	return string(text)
}

var (
	roffEscape = regexp.MustCompile(`\\f(\[\w*\]|\(..|.)|\\[&^|,/%]|"`)
	roffMacro  = regexp.MustCompile(`(?m)^\.(It|Op|[A-Z]{1,2})\b ?|\bAr `)
	roffFlag   = regexp.MustCompile(`\.?\bFl `)
)

// plainText strips enough of man(7) and mdoc(7) from a page for its options to be read.
func plainText(page string) string {
	page = roffEscape.ReplaceAllString(strings.ReplaceAll(page, `\-`, "-"), "")
	return roffFlag.ReplaceAllString(roffMacro.ReplaceAllString(page, ""), "-")
}

var (
	option     = regexp.MustCompile(`(?:^|[\s\[|,(])(--?[A-Za-z0-9][\w-]{0,31})(?:(=| ?)[<\[]?([A-Za-z][\w.-]*))?`)
	subcommand = regexp.MustCompile(`^\s{1,8}([a-z][a-z-]{1,15})(\s{2,}|\s+[-:<\[])`)
	namesFile  = regexp.MustCompile(`(?i)file|input|path|script|conf|source|^in$`)
	namesOut   = regexp.MustCompile(`(?i)out|^-o\b|dest|log`)
	fileLike   = regexp.MustCompile(`(?i)^[\w/.-]*(\w\.[a-z]\w{0,4}|file\w*|input)$`)
	// ends matches what makes a program do something other than its work.
	ends = regexp.MustCompile(`^(-*(h|V|help|usage|version|licen[sc]e|copyright|daemon|interactive)|--(watch|follow).*)$`)
)

// readUsage learns from a program's help and manual page.
func readUsage(program, text string) command {
	c := command{Path: program}
	var examples, reading, subcommands [][]string
	for line := range strings.Lines(text) {
		if form := exampleForm(path.Base(program), line); form != nil {
			examples = append(examples, form)
		}
		if match := subcommand.FindStringSubmatch(line); match != nil && !ends.MatchString(match[1]) {
			subcommands = append(subcommands, []string{match[1], input}, []string{match[1]})
		}
		for _, match := range option.FindAllStringSubmatch(line, -1) {
			name, operand := match[1], match[3]
			switch {
			case ends.MatchString(name):
			case namesFile.MatchString(operand) && namesOut.MatchString(name+" "+operand):
				c.Options = append(c.Options, []string{name, output})
			case namesFile.MatchString(operand):
				reading = append(reading, []string{name, input})
			case match[2] == "=" || operand != "" && operand == strings.ToUpper(operand):
				c.Options = append(c.Options, []string{name, "2"})
			default:
				c.Options = append(c.Options, []string{name})
			}
		}
	}
	for _, forms := range [][][]string{examples, reading, subcommands} {
		forms = distinctForms(forms)
		c.Forms = append(c.Forms, forms[:min(len(forms), maxForms)]...)
	}
	c.Options = distinctForms(c.Options)
	c.Options = c.Options[:min(len(c.Options), maxOptions)]
	return c
}

// exampleForm reads a line that shows the program being run, or returns nil.
func exampleForm(name, line string) (form []string) {
	const longest = 8
	words := strings.Fields(strings.TrimLeft(line, " \t$%#"))
	if len(words) < 2 || len(words) > longest || words[0] != name || strings.ContainsAny(line, "[]`'") {
		return nil
	}
	for _, word := range words[1:] {
		switch {
		case strings.ContainsAny(word, "<>|&;"):
			return form
		case !fileLike.MatchString(word) || word[0] == '-':
		case slices.Contains(form, input):
			word = output
		default:
			word = input
		}
		form = append(form, word)
	}
	return form
}

// testedForms returns the command lines with which the tests ran a program.
func testedForms(program string, starts []start) (forms [][]string) {
	for _, s := range starts {
		if s.Args[0] != program {
			continue
		}
		form := slices.Clone(s.Args[1:])
		for i, word := range form {
			if len(s.Files[i+1]) > 0 {
				form[i] = input
			} else if fileLike.MatchString(word) && word[0] != '-' {
				form[i] = output
			}
		}
		forms = append(forms, form)
	}
	return distinctForms(forms)
}

func distinctForms(forms [][]string) [][]string {
	seen := map[string]bool{}
	return slices.DeleteFunc(forms, func(form []string) bool {
		key := strings.Join(form, "\x00")
		defer func() { seen[key] = true }()
		return seen[key]
	})
}
