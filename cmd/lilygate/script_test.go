package main

import (
	"errors"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"lilygate/internal/fixture"
)

// TestScripts runs the scripts of testdata/script. In them, "exits N" runs
// lilygate and asks for that status, and $TESTDATA is the repository's.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("TESTDATA", fixture.Path(t))
			env.Setenv("SUITE", fixture.Suite(t))
			env.Setenv("HOME", env.WorkDir)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(script *testscript.TestScript, _ bool, args []string) {
				status := 0
				if exit, failed := errors.AsType[*exec.ExitError](script.Exec("lilygate", args[1:]...)); failed {
					status = exit.ExitCode()
				}
				if strconv.Itoa(status) != args[0] {
					script.Fatalf("exit status %d, want %s", status, args[0])
				}
			},
		},
	})
}
