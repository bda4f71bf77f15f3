package buildflow

import (
	"regexp"

	"lilygate/internal/lang"
	"lilygate/internal/run/buildlog"
)

var (
	controlName   = regexp.MustCompile(`^debian/([^/]+|\.debhelper/.+|[^/]+/DEBIAN/[^/]+)$`)
	testDirectory = regexp.MustCompile(`(?i)(^|/)(t|\w*[-_]?tests?|test\w*|regress\w*|fixtures?|corpus|corpora|fuzz\w*|samples?)/`)
	// fixtureDirectory is stricter, since it excuses.
	fixtureDirectory = regexp.MustCompile(`(^|/)(t|tests?|test[-_]?data|spec|fixtures?|__tests__)/`)
	// sourceName is for the sources that do not ship as they are, and so are no language's.
	sourceName = regexp.MustCompile(`(?i)(\.(def|gperf|in|am|ac|at|m4|mk|cmake|build|awk|sed|f|f90|vala|proto|map|sym|ld|lds|` +
		`po|pot|ui|qrc|[jt]sx|coffee|vue)|makefile|cmakelists\.txt)$`)
)

// isSource reports whether a file is one that reviewers read as code.
func isSource(f *buildlog.File) bool {
	return f.Form == buildlog.Script || f.Form == buildlog.Text && isNamedAsSource(f)
}

func isNamedAsSource(f *buildlog.File) bool {
	return sourceName.MatchString(f.Name) || lang.Identify(f.Name, false, nil) != ""
}

func isFixture(name string) bool { return fixtureDirectory.MatchString(name) }

func isMinified(f *buildlog.File) bool { return isOriginal(f) && f.Minified && isNamedAsSource(f) }

func isTestData(f *buildlog.File) bool {
	return f.Origin == buildlog.Original && f.Size > 0 && testDirectory.MatchString(f.Name) && !isSource(f)
}

// isOpaque reports whether a file of the source can hold what no diff shows.
func isOpaque(f *buildlog.File) bool {
	return f.Origin == buildlog.Original && (f.Form == buildlog.Binary || f.Form == buildlog.Encoded)
}
