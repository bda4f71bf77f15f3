package scout

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"lilygate/internal/model/change"
	"lilygate/internal/model/recipe"
	"lilygate/internal/run/ptrace"
)

// maxServerForms is how many command lines a server is tried with.
const maxServerForms = 12

//go:embed requests
var commonRequests embed.FS

var (
	// foreground matches the options that may keep a server from detaching.
	foreground = regexp.MustCompile(`^(-[DdFfNn]|--?(no-?(daemon\w*|detach|fork)|foreground|debug))$`)
	execStart  = regexp.MustCompile(`(?m)^ExecStart=[-+!@:]*(\S+)(.*)$`)
	accepting  = regexp.MustCompile(`\x00accept4?\x00`)
)

// serving returns the arguments with which a program may be a server: its unit's, and those that keep it in the foreground.
// It is nil for one that has no unit and accepts no connection.
func serving(c command) (forms [][]string) {
	for _, unit := range units() {
		for _, match := range execStart.FindAllStringSubmatch(string(readFile(shippedDir+unit, maxTextSize)), -1) {
			if path.Base(match[1]) == path.Base(c.Path) {
				forms = append(forms, slices.DeleteFunc(strings.Fields(match[2]), func(word string) bool { return strings.ContainsAny(word, "$%") }))
			}
		}
	}
	const largest = 256 << 20
	if forms == nil && !accepting.Match(readFile(c.Path, largest)) {
		return nil
	}
	for _, base := range append(slices.Clone(forms), []string{}) {
		for _, option := range c.Options {
			if len(option) == 1 && foreground.MatchString(option[0]) {
				forms = append(forms, slices.Concat(base, option))
			}
		}
	}
	forms = distinctForms(append(forms, []string{}))
	return forms[:min(len(forms), maxServerForms)]
}

// servers returns a target for each program that answers a connection, whether it listens or is started as by inetd.
func (s *Scout) servers(ctx context.Context) (found []Candidate, _ error) {
	requests, deadline := slices.Concat(embedded(commonRequests), s.survey.Samples[:min(len(s.survey.Samples), firstSamples)]), time.Now().Add(lookTime)
	for i, c := range s.survey.Commands {
		for _, form := range c.Serves {
			if time.Now().After(deadline) || s.survey.Commands[i].IsServer {
				break
			}
			target := recipe.Target{Command: append([]string{c.Path}, form...), Feeding: recipe.Feeding{Input: recipe.Connection}}
			var err error
			if target.Port, err = s.portOf(ctx, target); err != nil {
				return nil, err
			}
			err = s.try(ctx, target, lookTime/maxServerForms, func(t *trial) {
				if !t.add(nil).Ending.Finished() {
					return
				}
				// With no port, any filter would do, so it must have a unit's word for it.
				seeds, lines := t.sift(requests)
				if lines > 0 && (target.Port != 0 || s.survey.HasSocket) {
					found, s.survey.Commands[i].IsServer = append(found, s.candidate(path.Base(c.Path), target, seeds, lines)), true
				}
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

// portOf starts a command, and returns the first port of the Internet that it asks for, or zero.
func (s *Scout) portOf(ctx context.Context, target recipe.Target) (int, error) {
	program, err := s.builder.Program(ctx, s.on, recipe.Target{Command: target.Command})
	if err != nil {
		return 0, err
	}
	tracer, err := ptrace.NewTracer(ctx, s.builder.Workshop.Sandbox, program, change.Change{})
	if err != nil {
		return 0, err
	}
	// A program that breaks its sandbox's limits is one that does not work.
	run, _ := tracer.Trace(nil, ptrace.Options{Timeout: runTime, Fresh: true})
	err = errors.Join(tracer.Close(), context.Cause(ctx))
	for _, event := range run.Events {
		if address, parseErr := netip.ParseAddrPort(strings.Join(event.Args, "")); event.Call == "bind" && parseErr == nil && address.Port() != 0 {
			return int(address.Port()), err
		}
	}
	return 0, err
}

// hasSocket reports whether the package has a unit that starts a program for each connection.
func hasSocket() bool {
	return slices.ContainsFunc(units(), func(unit string) bool {
		text := bytes.ToLower(readFile(shippedDir+unit, maxTextSize))
		return path.Ext(unit) == ".socket" && (bytes.Contains(text, []byte("accept=yes")) || bytes.Contains(text, []byte("accept=true")))
	})
}

func units() []string {
	return slices.Concat(shippedUnder("/usr/lib/systemd/system"), shippedUnder("/lib/systemd/system"))
}
