package ptrace

import "slices"

// UseEnv makes later runs start the program with other variables.
func (r *Runner) UseEnv(env []string) {
	if !slices.Equal(r.program.Command.Env, env) {
		r.program.Command.Env = env
		r.Stop()
	}
}
