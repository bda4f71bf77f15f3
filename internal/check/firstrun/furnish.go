package firstrun

import (
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"lilygate/internal/lang"
	"lilygate/internal/model/capability"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/tomlfile"
)

var (
	//go:embed machine.toml
	machineText string
	//go:embed rules.toml
	rulesText string
)

// furnishings is machine.toml.
type furnishings struct {
	Hostname, User string
	ID             int
	Env, Remove    []string
	Tools          map[capability.Capability][]string
	System, Home   map[string]string
}

var machine = tomlfile.Embedded[furnishings](machineText)

// account is one of the two who run things.
type account struct {
	name, home string
	id         int
}

var root, user = account{"root", "/root", 0}, account{machine.User, "/home/" + machine.User, machine.ID}

var token = regexp.MustCompile(`\{token\}`)

func (a account) fill(text string) string {
	return token.ReplaceAllStringFunc(strings.ReplaceAll(text, "{home}", a.home), func(string) string { return rand.Text() })
}

func (a account) command(args, env []string) sandbox.Command {
	c := sandbox.Command{Args: args, Dir: a.home, User: sandbox.Account(a.id), Env: []string{"USER=" + a.name, "LOGNAME=" + a.name}}
	for _, variable := range machine.Env {
		c.Env = append(c.Env, a.fill(variable))
	}
	c.Env = append(c.Env, env...)
	return c
}

// furnish makes the jail look like a machine with something to steal, and puts the loaders' scripts there.
func furnish() error {
	errs := []error{addAccount(), addTools()}
	for _, name := range machine.Remove {
		errs = append(errs, os.RemoveAll(name))
	}
	for name, text := range machine.System {
		mode := fs.FileMode(0o644)
		if capability.SecretIn(name) != "" {
			mode = 0o600
		}
		errs = append(errs, put(name, root.fill(text), mode))
	}
	for _, a := range []account{root, user} {
		errs = append(errs, a.moveIn())
	}
	for _, l := range loaders {
		scripts, _ := fs.Glob(l.Scripts, "*") // The pattern is well formed.
		for _, name := range scripts {
			text, err := l.Scripts.ReadFile(name)
			errs = append(errs, err, put(path.Join(lang.LoaderDir, name), string(text), 0o644))
		}
	}
	return errors.Join(errs...)
}

// put replaces whatever a package has left under a name.
func put(name, text string, mode fs.FileMode) error {
	return errors.Join(os.RemoveAll(name), os.MkdirAll(path.Dir(name), 0o755), os.WriteFile(name, []byte(text), mode))
}

var chrootAccounts = regexp.MustCompile(`(?m)^(builder|runner):.*\n`)

func addAccount() (err error) {
	for name, line := range map[string]string{
		"/etc/passwd": fmt.Sprintf("%s:x:%d:%[2]d::%s:/bin/bash\n", user.name, user.id, user.home),
		"/etc/group":  fmt.Sprintf("%s:x:%d:\n", user.name, user.id),
	} {
		text, readErr := os.ReadFile(name)
		err = errors.Join(err, readErr, put(name, chrootAccounts.ReplaceAllString(string(text), "")+line, 0o644))
	}
	return err
}

func addTools() (err error) {
	for _, names := range machine.Tools {
		for _, name := range names {
			if linkErr := os.Symlink("false", "/usr/bin/"+name); !errors.Is(linkErr, fs.ErrExist) {
				err = errors.Join(err, linkErr)
			}
		}
	}
	return err
}

func (a account) moveIn() (err error) {
	for name, text := range machine.Home {
		err = errors.Join(err, put(path.Join(a.home, name), a.fill(text), 0o600))
	}
	return errors.Join(err, filepath.WalkDir(a.home, func(name string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(name, a.id, a.id))
	}))
}
