package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp/clearsign"

	"lilygate/internal/blob"
	"lilygate/internal/debian/deb822"
)

var relationFields = []string{
	"Build-Depends", "Build-Depends-Arch", "Build-Depends-Indep",
	"Build-Conflicts", "Build-Conflicts-Arch", "Build-Conflicts-Indep",
}

// BuildRelations returns the build dependencies and conflicts of pkg's stored
// .dsc as control-file fields, one to a line. The relations are left for apt:
// go-debian's parser trips on "foo(>= 1.0)" and ignores build profiles.
func BuildRelations(pkg Package, blobs *blob.Store) (string, error) {
	stanza, err := storedDSC(pkg, blobs)
	if err != nil {
		return "", err
	}
	var fields strings.Builder
	for _, name := range relationFields {
		var relations []string
		for relation := range strings.SplitSeq(stanza.Get(name), ",") {
			relation = strings.Join(strings.Fields(relation), " ")
			if !consistsOf(relation, " +-.:~_()[]<>=!|") {
				return "", fmt.Errorf("%s: %s: %.80q is not a package relation", cmp.Or(pkg.DSC().Name, "debian/control"), name, relation)
			}
			if relation != "" {
				relations = append(relations, relation)
			}
		}
		if len(relations) > 0 {
			fmt.Fprintf(&fields, "%s: %s\n", name, strings.Join(relations, ", "))
		}
	}
	return fields.String(), nil
}

// CheckDSC checks that pkg's stored .dsc describes pkg. Otherwise what is
// unpacked would not be what the report names. The two may give different kinds
// of sum, so it compares the sums only of those files that are stored.
func CheckDSC(pkg Package, blobs *blob.Store) error {
	stanza, err := storedDSC(pkg, blobs)
	if err != nil {
		return err
	}
	dsc := pkg.DSC()
	name, version := stanza.Get("Source"), stanza.Get("Version")
	if name != pkg.Name || CheckVersion(version) != nil || Compare(version, pkg.Version) != 0 {
		return fmt.Errorf("%s describes %.160q, but the index says %q", dsc.Name, name+" "+version, pkg)
	}
	// The index vouches for each file, so an old .dsc with only MD5 sums will do.
	own, err := trustedFiles(stanza)
	if err != nil && !errors.Is(err, errWeakSums) {
		return fmt.Errorf("%s: %w", dsc.Name, err)
	}
	names := weaklyListed(stanza)
	for _, file := range own {
		names = append(names, file.Name)
	}
	indexed := slices.DeleteFunc(slices.Clone(pkg.Files), func(file File) bool { return file == dsc })
	for _, name := range names {
		if !hasFile(indexed, name) {
			return disagreement(dsc, name)
		}
	}
	for _, file := range indexed {
		err := checkListed(file, own, blobs)
		if errors.Is(err, blob.ErrMismatch) || !slices.Contains(names, file.Name) {
			return disagreement(dsc, file.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func disagreement(dsc File, name string) error {
	return fmt.Errorf("%s and the index disagree about the file %.80q, which apt does not check; "+
		"it is refused on purpose, so upload it again", dsc.Name, name)
}

// checkListed returns blob.ErrMismatch if a list has other content under the file's name.
func checkListed(file File, list []File, blobs *blob.Store) error {
	for _, listed := range list {
		switch {
		case listed.Name != file.Name || listed == file:
		case listed.Size != file.Size:
			return blob.ErrMismatch
		case blobs.Has(file.SHA256):
			if err := blobs.VerifyAs(file.SHA256, listed.SHA256); err != nil {
				return err
			}
		}
	}
	return nil
}

// weaklyListed returns the names in the lists of weak sums, whose files dpkg-source unpacks too.
func weaklyListed(stanza deb822.Stanza) []string {
	var names []string
	for _, line := range slices.Concat(stanza.Lines("Files"), stanza.Lines("Checksums-Sha1")) {
		names = append(names, lastWord(line))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func storedDSC(pkg Package, blobs *blob.Store) (deb822.Stanza, error) {
	if pkg.Commit != nil {
		return deb822.Parse([]byte(pkg.Commit.Control))
	}
	file, err := blobs.Open(pkg.DSC().SHA256)
	if err != nil {
		return deb822.Stanza{}, fmt.Errorf("the .dsc of %s is not in the file store; fetch or import it again: %w", pkg, err)
	}
	defer file.Close()
	text, err := readDSC(file)
	if err != nil {
		return deb822.Stanza{}, fmt.Errorf("%s: %w", pkg.DSC().Name, err)
	}
	stanza, err := parseDSC(text)
	if err != nil {
		return deb822.Stanza{}, fmt.Errorf("%s: %w", pkg.DSC().Name, err)
	}
	return stanza, nil
}

func readDSC(r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxDSCSize+1))
	if len(text) > MaxDSCSize {
		return nil, errDSCTooLarge
	}
	return text, err
}

// parseDSC takes off the signature, unchecked: the index or the user vouches
// for the file. Text around the signed part is refused, since dpkg-source
// might read it differently.
func parseDSC(text []byte) (deb822.Stanza, error) {
	if signed := bytes.TrimLeft(text, "\ufeff \t\r\n"); bytes.HasPrefix(signed, []byte("-----BEGIN PGP SIGNED MESSAGE-----")) {
		block, rest := clearsign.Decode(signed)
		if block == nil {
			return deb822.Stanza{}, errors.New("its OpenPGP armor is damaged or cut short")
		}
		if len(bytes.TrimSpace(rest)) > 0 {
			return deb822.Stanza{}, errors.New("text follows its signature")
		}
		text = block.Plaintext
	}
	return deb822.Parse(text)
}

// fromDSC returns the package that a .dsc describes; dsc is that file itself.
func fromDSC(stanza deb822.Stanza, dsc File) (Package, error) {
	for _, name := range []string{"Source", "Version"} {
		if stanza.Get(name) == "" {
			return Package{}, fmt.Errorf("it has no %s field; a .dsc is made by dpkg-source -b", name)
		}
	}
	files, err := trustedFiles(stanza)
	if err != nil {
		return Package{}, err
	}
	pkg := Package{Name: stanza.Get("Source"), Version: stanza.Get("Version"), Files: append([]File{dsc}, files...)}
	if err := pkg.Validate(); err != nil {
		return Package{}, err
	}
	for _, name := range weaklyListed(stanza) {
		if !hasFile(files, name) {
			return Package{}, fmt.Errorf("the file %.80q is missing from Checksums-Sha256", name)
		}
	}
	return pkg, nil
}
