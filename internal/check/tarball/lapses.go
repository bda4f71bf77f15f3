package tarball

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"lilygate/internal/debian/source"
	"lilygate/internal/model/budget"
	"lilygate/internal/model/report"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

// Source is a source package, and the layer that holds its tree.
type Source struct {
	Package source.Package
	Tree    sandbox.Layer
}

// safeguards is what a release has by which tampering might be noticed.
type safeguards struct {
	// Signers holds the key id in each of its tarballs' signatures, and Keys the fingerprints that its packaging trusts.
	Signers, Keys []string
	Harnesses     []string
	// Fuzzing counts, for each file of its build or its CI, the lines that speak of fuzzing.
	Fuzzing map[string]int
	// Off counts, for each script that builds the fuzzers, the features that it switches off.
	Off map[string]int
}

// Lapses says, in sentences, how a release is less well signed or fuzzed than the one before.
func Lapses(ctx context.Context, w *chroot.Workshop, older, newer Source) ([]string, error) {
	var found [2]safeguards
	for i, s := range []Source{older, newer} {
		spec := sandbox.Spec{Mounts: []sandbox.Mount{{Layer: s.Tree, At: tarballDir}}, Files: map[string]sandbox.File{}, Limits: sandbox.Limits{Time: maxCheckTime}}
		for _, file := range s.Package.Files {
			if strings.HasSuffix(file.Name, ".asc") {
				spec.Files[file.Name] = sandbox.File{Path: w.Blobs.Path(file.SHA256)}
			}
		}
		var err error
		if found[i], err = safeguardFinder.Call(ctx, w.Sandbox, spec, true); err != nil {
			return nil, err
		}
	}
	return append(signingLapses(found[0], found[1]), fuzzingLapses(found[0], found[1])...), nil
}

var safeguardFinder = sandbox.Jailed("safeguards", func(bool) (safeguards, error) {
	return findSafeguards(tarballDir+"/tree", sandbox.FilesDir)
})

var (
	keyFile   = regexp.MustCompile(`^debian/upstream[/-]signing-key\.(asc|pgp)$`)
	ciFile    = regexp.MustCompile(`^\.[\w-]+(/.*)?\.ya?ml$`)
	ofFuzzing = regexp.MustCompile(`(?i)fuzz([^y]|$)`)
	comment   = regexp.MustCompile(`(?m)(^|\s)(#|dnl\b).*$`)
	offSwitch = regexp.MustCompile(`--(disable|without)-\w|-fno-sanitize|-D\w+=(?i:off|false|disabled)\b|\bif: *false\b`)
)

func findSafeguards(tree, signatures string) (safeguards, error) {
	s := safeguards{Fuzzing: map[string]int{}, Off: map[string]int{}}
	signed, _ := filepath.Glob(signatures + "/*.asc") // The pattern is well formed.
	for _, name := range signed {
		s.Signers = append(s.Signers, signerOf(head(name)))
	}
	err := filepath.WalkDir(tree, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		name := strings.TrimPrefix(file, tree+"/")
		steers, forFuzzers := budget.SteersBuild(name) || ciFile.MatchString(name), ofFuzzing.MatchString(name)
		switch {
		case keyFile.MatchString(name):
			s.Keys = append(s.Keys, fingerprints(head(file))...)
		case forFuzzers && (steers || strings.HasSuffix(name, ".sh")):
			s.Off[name] = len(offSwitch.FindAll(comment.ReplaceAll(head(file), nil), -1))
			fallthrough
		case steers:
			if lines := len(ofFuzzing.FindAll(comment.ReplaceAll(head(file), nil), -1)); lines > 0 {
				s.Fuzzing[name] = lines
			}
		case forFuzzers && bytes.Contains(head(file), []byte("LLVMFuzzerTestOneInput")):
			s.Harnesses = append(s.Harnesses, name)
		}
		return nil
	})
	return s, err
}

// head returns the start of a file, or nothing.
func head(name string) []byte {
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxSurveyedSize))
	return data
}

// packets returns the OpenPGP data of each block of a file, armoured or not.
func packets(data []byte) (blocks []io.Reader) {
	const opening = "-----BEGIN PGP "
	for _, text := range bytes.Split(data, []byte(opening))[1:] {
		if block, err := armor.Decode(io.MultiReader(strings.NewReader(opening), bytes.NewReader(text))); err == nil {
			blocks = append(blocks, block.Body)
		}
	}
	if blocks == nil {
		return []io.Reader{bytes.NewReader(data)}
	}
	return blocks
}

func signerOf(signature []byte) string {
	if p, err := packet.Read(packets(signature)[0]); err == nil {
		if s, ok := p.(*packet.Signature); ok && s.IssuerKeyId != nil {
			return fmt.Sprintf("%016X", *s.IssuerKeyId)
		}
	}
	return "an unknown key"
}

func fingerprints(keyring []byte) (found []string) {
	for _, block := range packets(keyring) {
		keys, _ := openpgp.ReadKeyRing(block) // What cannot be read is no key.
		for _, key := range keys {
			found = append(found, fmt.Sprintf("%X", key.PrimaryKey.Fingerprint))
		}
	}
	return found
}

func without(all, some []string) []string {
	slices.Sort(some)
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(all))), func(s string) bool {
		_, found := slices.BinarySearch(some, s)
		return found
	})
}

func signingLapses(older, newer safeguards) (lapses []string) {
	if strangers := without(newer.Signers, older.Signers); older.Signers != nil && newer.Signers == nil {
		lapses = append(lapses, "The old tarball came with upstream's signature, and the new one does not.")
	} else if older.Signers != nil && len(strangers) > 0 {
		lapses = append(lapses, fmt.Sprintf("The tarball is signed by %s; the old one was by %s.", report.Named(strangers), report.Named(without(older.Signers, nil))))
	}
	if strangers := without(newer.Keys, older.Keys); older.Keys != nil && newer.Keys == nil {
		lapses = append(lapses, "The packaging no longer holds upstream's signing key.")
	} else if older.Keys != nil && len(strangers) > 0 {
		lapses = append(lapses, fmt.Sprintf("The packaging trusts a new signing key: %s.", report.Named(strangers)))
	}
	return lapses
}

// fuzzingLapses goes by totals, so that moving a file is no lapse.
func fuzzingLapses(older, newer safeguards) (lapses []string) {
	note := func(what string, files []string) {
		if len(files) > 0 {
			lapses = append(lapses, fmt.Sprintf("The release %s: %s.", what, report.Printable(report.Named(files))))
		}
	}
	if len(newer.Harnesses) < len(older.Harnesses) {
		note("has fewer fuzz harnesses", without(older.Harnesses, newer.Harnesses))
	}
	if len(newer.Fuzzing) < len(older.Fuzzing) {
		note("drops fuzzing from its build or its CI", without(slices.Collect(maps.Keys(older.Fuzzing)), slices.Collect(maps.Keys(newer.Fuzzing))))
	}
	note("switches something off for its fuzzers", slices.DeleteFunc(slices.Sorted(maps.Keys(older.Off)), func(name string) bool { return newer.Off[name] <= older.Off[name] }))
	return lapses
}
