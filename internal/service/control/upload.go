package control

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lilygate/internal/debian/source"
	"lilygate/internal/model/budget"
)

// ParseUpload reads SOURCE, SOURCE=VERSION, SOURCE/SUITE, or the path of a .changes file.
func ParseUpload(text string) (Upload, error) {
	if strings.EqualFold(filepath.Ext(text), ".changes") {
		return fromChanges(text)
	}
	name, version, versioned := strings.Cut(text, "=")
	name, suite, _ := strings.Cut(name, "/")
	upload := Upload{Source: strings.ToLower(name), Version: version, Suite: suite}
	if err := source.CheckName(upload.Source); err != nil || !versioned {
		return upload, err
	}
	return upload, source.CheckVersion(version)
}

func fromChanges(path string) (Upload, error) {
	changes, err := source.ReadChanges(path)
	suite, _, _ := strings.Cut(changes.Distribution, " ")
	return Upload{Source: changes.Source, Version: changes.Version, Suite: suite, Announced: true, Urgent: budget.IsUrgent(changes.Urgency)}, err
}

// FromReprepro reads the arguments that reprepro(1) gives a Log: script. The
// upload is empty for a removal or a binary package.
func FromReprepro(args []string) (Upload, error) {
	const action, codename, packageType, name, version = 0, 1, 2, 5, 6
	switch {
	case len(args) >= 5 && args[action] == "accepted": // CODENAME NAME VERSION FILE, with --changes.
		return fromChanges(args[4])
	case len(args) <= version || !slices.Contains([]string{"add", "replace", "remove", "info"}, args[action]):
		return Upload{}, fmt.Errorf("%.200q is not what reprepro gives a Log: script; pass all of \"$@\"", args)
	case args[action] == "remove" || args[packageType] != "dsc":
		return Upload{}, nil
	}
	return Upload{Source: args[name], Version: args[version], Suite: args[codename], Announced: true}, source.CheckName(args[name])
}
