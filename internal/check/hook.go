package check

// Hook is a command that an installed file has the system run: a cron job's, a unit's, a udev rule's.
type Hook struct {
	// Package, Path and Line say where it stands. The line is 0 if the whole file is the program.
	Package, Path string
	Line          int
	// Args is for execvp. Text for a shell comes after /bin/sh -c.
	Args []string
}

// Hooks holds the commands of the files that are new or have changed, as each version has them.
type Hooks struct {
	Old, New []Hook
}
