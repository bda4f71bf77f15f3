package source

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"lilygate/internal/debian/deb822"
	"lilygate/internal/digest"
)

// Changes is an upload's .changes file.
type Changes struct {
	Source, Version string
	// Distribution is one name, or several with a space between.
	Distribution string
	// Urgency is one word in lower case, or empty if the file gives none.
	Urgency string
	// DSC is the path of the .dsc beside the file, whose checksum was verified
	// against it. It is empty for a binary-only upload.
	DSC string
	// Debs lists its binary packages.
	Debs []File
}

// ReadChanges reads a .changes file of up to [MaxDSCSize] bytes. A signature is
// allowed, and is not checked.
func ReadChanges(path string) (Changes, error) {
	changes, err := readChanges(path)
	if err != nil {
		return Changes{}, fmt.Errorf("upload %s: %w", path, err)
	}
	return changes, nil
}

func readChanges(path string) (Changes, error) {
	// The two kinds of file share their syntax and their armor.
	text, err := readLocalDSC(path)
	if errors.Is(err, errDSCTooLarge) {
		return Changes{}, fmt.Errorf("it is larger than the limit of %d MiB; name the .dsc instead", MaxDSCSize>>20)
	}
	if err != nil {
		return Changes{}, err
	}
	stanza, err := parseDSC(text)
	if err != nil {
		return Changes{}, err
	}
	changes, err := fromChanges(stanza)
	if err != nil {
		return Changes{}, err
	}
	if changes.Debs, err = listedFiles(stanza); err != nil {
		return Changes{}, err
	}
	changes.Debs = slices.DeleteFunc(changes.Debs, func(file File) bool { return !IsDeb(file.Name) })
	if len(changes.Debs) == 0 {
		changes.Debs = nil
	}
	dsc, found, err := uploadedDSC(stanza)
	if err != nil || !found {
		return changes, err
	}
	changes.DSC = filepath.Join(filepath.Dir(path), dsc.Name)
	return changes, changes.checkDSC(dsc)
}

func fromChanges(stanza deb822.Stanza) (Changes, error) {
	for _, name := range []string{"Source", "Version", "Distribution"} {
		if stanza.Get(name) == "" {
			return Changes{}, fmt.Errorf("it has no %s field; a .changes file is made by dpkg-genchanges", name)
		}
	}
	changes := Changes{
		Source:       stanza.Get("Source"),
		Version:      stanza.Get("Version"),
		Distribution: strings.Join(strings.Fields(stanza.Get("Distribution")), " "),
	}
	// A rebuild has a version of its own, and gives the source's as "NAME (VERSION)".
	if name, version, found := strings.Cut(changes.Source, "("); found {
		changes.Source, changes.Version = strings.TrimSpace(name), strings.Trim(version, " )")
	}
	// A comment may follow the keyword.
	if words := strings.FieldsFunc(stanza.Get("Urgency"), func(r rune) bool { return strings.ContainsRune(" \t\n(", r) }); len(words) > 0 {
		changes.Urgency = strings.ToLower(words[0])
	}
	switch {
	case !isWord(changes.Distribution, " +-._/"):
		return Changes{}, fmt.Errorf("its Distribution, %.80q, is not the name of a suite", changes.Distribution)
	case changes.Urgency != "" && !isWord(changes.Urgency, ""):
		return Changes{}, fmt.Errorf("its Urgency is %.80q; want low, medium, high, emergency or critical", changes.Urgency)
	}
	return changes, errors.Join(CheckName(changes.Source), CheckVersion(changes.Version))
}

// uploadedDSC finds the upload's .dsc. An upload with any sign of a source must
// have one, or it would pass for binary-only and go unvetted.
func uploadedDSC(stanza deb822.Stanza) (File, bool, error) {
	files, err := listedFiles(stanza)
	if err != nil {
		return File{}, false, err
	}
	isDSC := func(name string) bool { return strings.HasSuffix(strings.ToLower(name), ".dsc") }
	dscs := slices.DeleteFunc(files, func(file File) bool { return !isDSC(file.Name) })
	hasSource := slices.Contains(strings.Fields(strings.ToLower(stanza.Get("Architecture"))), "source") ||
		slices.ContainsFunc(slices.Concat(stanza.Lines("Files"), stanza.Lines("Checksums-Sha1")), isDSC)
	switch {
	case len(dscs) == 0 && !hasSource:
		return File{}, false, nil
	case len(dscs) != 1:
		return File{}, false, fmt.Errorf("it uploads a source, but Checksums-Sha256 lists %d .dsc files; want exactly one", len(dscs))
	case !isFileName(dscs[0].Name):
		return File{}, false, fmt.Errorf("%.80q is not a plain file name", dscs[0].Name)
	case dscs[0].Size > MaxDSCSize:
		return File{}, false, errDSCTooLarge
	}
	return dscs[0], true, nil
}

// checkDSC checks that the .dsc is the listed one, and is of the release that
// the upload names.
func (c Changes) checkDSC(want File) error {
	file, err := openRegular(c.DSC)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is missing; put it beside the .changes file", want.Name)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, io.LimitReader(file, want.Size+1))
	if err != nil {
		return err
	}
	if size != want.Size || digest.Sum(hash) != want.SHA256 {
		return fmt.Errorf("%s does not match its checksum; upload it again, or make a new .changes file with dpkg-genchanges", want.Name)
	}
	text, err := readLocalDSC(c.DSC)
	if err != nil {
		return err
	}
	stanza, err := parseDSC(text)
	if err != nil {
		return fmt.Errorf("%s: %w", want.Name, err)
	}
	if name, version := stanza.Get("Source"), stanza.Get("Version"); name != c.Source || Compare(version, c.Version) != 0 {
		return fmt.Errorf("it is of %s %s, but %s describes %.160q; make it again with dpkg-genchanges", c.Source, c.Version, want.Name, name+" "+version)
	}
	return nil
}
