package tarball

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
)

// ErrSignature marks a tarball that the shipped signing key does not vouch for,
// though the watch file says that it should.
var ErrSignature = errors.New("upstream's signature was not verified")

var componentName = regexp.MustCompile(`^[[:alnum:]][[:alnum:]-]*$`)

// scan is what a run of uscan found.
type scan struct {
	newer   bool
	version string
	// archives starts with the main one. It is empty until a download.
	archives []upstreamArchive
}

type upstreamArchive struct {
	component, name string
	sum             digest.Digest
}

// dehs is uscan's report.
type dehs struct {
	XMLName    xml.Name `xml:"dehs"`
	Shipped    string   `xml:"debian-mangled-uversion"`
	Version    string   `xml:"upstream-version"`
	Status     string   `xml:"status"`
	Warnings   []string `xml:"warnings"`
	Errors     []string `xml:"errors"`
	Components []struct {
		Name string `xml:"id,attr"`
	} `xml:"component"`
}

// parseScan reads the output of uscan.sh.
func parseScan(answer string, downloaded bool) (scan, error) {
	const end = "</dehs>"
	text, trailer, _ := strings.Cut(answer, end)
	var report dehs
	if err := xml.Unmarshal([]byte(strings.Map(printable, text)+end), &report); err != nil {
		return scan{}, fmt.Errorf("uscan gave no readable report (%.200q); see its log", err.Error())
	}
	// uscan's order of versions: no part of either is an epoch or a revision.
	newer := report.Version != "" && source.Compare("1:"+report.Version+"-0", "1:"+report.Shipped+"-0") > 0
	found := scan{
		newer:   report.Status == "newer package available" || report.Status == "package available" && newer,
		version: report.Version,
	}
	exit := strings.Join(values(trailer, "status"), " ")
	switch {
	// A page that could not be read gives only a warning, and no status.
	case len(report.Errors) > 0, report.Status == "" && len(report.Warnings) > 0, exit != "0" && exit != "1":
		return scan{}, report.failure("uscan failed")
	case !found.newer || !downloaded:
		return found, nil
	case exit != "0":
		return scan{}, report.failure("uscan could not fetch the release")
	}
	// The version of a group of components is made up later, and is in the report.
	if mangled := values(trailer, "version"); len(mangled) > 0 && !strings.Contains(found.version, "+~") {
		found.version = mangled[0]
	}
	if err := source.CheckVersion("0:" + found.version + "-" + revision); err != nil {
		return scan{}, fmt.Errorf("upstream's version will not do: %w; debian/watch needs a uversionmangle", err)
	}
	var err error
	found.archives, err = report.archives(values(trailer, "archive"))
	return found, err
}

// archives pairs the downloads with the components, both in the watch file's order.
func (d dehs) archives(lines []string) ([]upstreamArchive, error) {
	if len(d.Components) > maxComponents {
		return nil, fmt.Errorf("debian/watch has more than the limit of %d components", maxComponents)
	}
	archives := []upstreamArchive{{}}
	for _, component := range d.Components {
		if !componentName.MatchString(component.Name) || len(component.Name) > maxNameLength {
			return nil, fmt.Errorf("%.80q is not a component's name; fix debian/watch", component.Name)
		}
		// A component's signature may have a line of its own.
		if next := (upstreamArchive{component: component.Name}); !slices.Contains(archives, next) {
			archives = append(archives, next)
		}
	}
	// Without components, further lines are other places to find the same release.
	if len(lines) < len(archives) || len(lines) > len(archives) && len(archives) > 1 {
		return nil, d.failure(fmt.Sprintf("uscan fetched %d archives, not %d", len(lines), len(archives)))
	}
	for i := range archives {
		sum, name, _ := strings.Cut(lines[i], " ")
		parsed, err := digest.Parse(sum)
		if err != nil || name == "" || len(name) > maxNameLength || strings.ContainsAny(name, "/\x00") {
			return nil, fmt.Errorf("%.160q is not an archive's checksum and name; debian/watch needs a filenamemangle", lines[i])
		}
		archives[i].name, archives[i].sum = name, parsed
	}
	return archives, nil
}

func (d dehs) failure(what string) error {
	// uscan escapes some characters twice.
	words := html.UnescapeString(strings.Join(slices.Concat(d.Errors, d.Warnings), " "))
	words = cmp.Or(strings.Join(strings.Fields(words), " "), "no cause given")
	if strings.Contains(strings.Join(d.Errors, " "), "OpenPGP") {
		return fmt.Errorf("%w: %.400q; do not use the release until upstream explains it", ErrSignature, words)
	}
	return fmt.Errorf("%s: %.400q; check debian/watch, or try again later", what, words)
}

// printable replaces what XML refuses, since uscan quotes servers byte for byte.
func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

// values returns the rest of each line that starts with the word key.
func values(answer, key string) []string {
	var found []string
	for line := range strings.Lines(answer) {
		if value, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), key+" "); ok {
			found = append(found, value)
		}
	}
	return found
}
