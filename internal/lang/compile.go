package lang

import "embed"

// Compiler says how a library that ships as source becomes a program that calls its functions and forces its conditions.
// The program is given the key of a function, and then the name of each condition to force, behind "+" to hold or "-" to fail.
type Compiler struct {
	Language Language
	// Package is the Debian package that has the compiler.
	Package string
	// Scripts has force/build.sh, which starts in their top folder. It is given a unit, and the path of the program to make.
	Scripts embed.FS
	// Unit returns the folder whose files are compiled together with an installed one, or "" if that is no part of a library.
	Unit func(installed string) string
	// Mark is a statement that looks for the file %q.
	Mark string
	// Open and Close go around the condition that is named %q.
	Open, Close string
	// Entries returns lines for the end of a function's file, each of which would let the program call it by a key.
	// They are guesses, and those that the compiler refuses are left out.
	Entries func(key, class, function string, parameters int) []string
}
