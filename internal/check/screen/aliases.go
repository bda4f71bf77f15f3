package screen

import (
	"archive/tar"

	"lilygate/internal/debian/usrmerge"
	"lilygate/internal/digest"
	"lilygate/internal/lang"
	"lilygate/internal/lang/rust"
	"lilygate/internal/run/manifest"
)

// A file may be run under another name than the one that it was read by: a link's, or the one that a manifest gives.
// A symbolic link that is read takes the digest of its target, and so changes with that.

// layout holds some packages' entries, by where they are on the system.
type layout map[string]manifest.Entry

func layoutOf(files manifest.Manifest) layout {
	l := layout{}
	for _, e := range files {
		l[usrmerge.Path(e.Path)] = e
	}
	return l
}

// target returns the regular file that an entry is, or leads to.
func (l layout) target(e manifest.Entry) (_ manifest.Entry, found bool) {
	if e.Type == tar.TypeSymlink {
		steps := manifest.Resolve(e.Path, func(name string) (string, bool) {
			link := l[usrmerge.Path(name)]
			return link.Link, link.Type == tar.TypeSymlink
		})
		e = l[usrmerge.Path(steps[len(steps)-1])]
	}
	return e, e.Digest != ""
}

// disguises reports a link whose name alone makes other code of a file than the file's own does.
func disguises(link, target manifest.Entry, language lang.Language) bool {
	named := lang.Identify(link.Path, language == "" && target.Mode&executableBits != 0, nil)
	return named != "" && named != language && language != lang.Machine
}

// readAliases goes through the packages once more, if need be, since a name may come after the content that it is for.
func (d *debsReading) readAliases() error {
	files, wanted := layoutOf(d.Files), map[digest.Digest][]int{}
	for i, e := range d.Files {
		target, found := files.target(e)
		isHardLink := !d.visited[keyOf(target)]
		if found && (d.buildScripts[e.Path] || isHardLink || e.Type == tar.TypeSymlink && disguises(e, target, d.Readings[keyOf(target)].Language)) {
			wanted[target.Digest] = append(wanted[target.Digest], i)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	_, err := manifest.Walk(d.Dir, func(content manifest.Entry, data []byte) {
		for _, i := range wanted[content.Digest] {
			d.readAlias(&d.Files[i], content, files[usrmerge.Path(content.Path)].Digest == content.Digest, data)
		}
		delete(wanted, content.Digest)
	})
	return err
}

// readAlias passes over one that only repeats a file, unless that is documentation, which is not listed.
func (d *debsReading) readAlias(alias *manifest.Entry, content manifest.Entry, isListed bool, data []byte) {
	builds := d.buildScripts[alias.Path]
	if !builds && isListed && lang.Identify(alias.Path, content.Mode&executableBits != 0, data) == d.Readings[keyOf(content)].Language {
		return
	}
	alias.Digest, content.Name = content.Digest, alias.Name
	r := readFile(content, data)
	if language := rust.Reader.Language; builds && data != nil {
		code := File{Path: alias.Path, Language: string(language), Role: Library, Size: len(data)}
		r = reading{Language: language, Code: code, Unread: cannotRead(language), Builds: true}
	}
	if r.Language != "" {
		d.keep(*alias, r, data)
	}
}

// markLinksAcross leaves unexamined each link that makes code of a file in another of a version's builds, as that of
// the architecture all. Those are read apart.
func markLinksAcross(builds []build) {
	languages, all := map[key]lang.Language{}, manifest.Manifest(nil)
	for _, b := range builds {
		all = append(all, b.files...)
		for k, r := range b.readings {
			languages[k] = r.Language
		}
	}
	everywhere := layoutOf(all)
	for _, b := range builds {
		own := layoutOf(b.files)
		for i, e := range b.files {
			_, isOwn := own.target(e)
			if target, found := everywhere.target(e); found && !isOwn && languages[keyOf(target)] == "" && disguises(e, target, "") {
				b.files[i].Digest = target.Digest
				b.readings[keyOf(b.files[i])] = reading{
					Language: linkAcross, Code: File{Path: e.Path}, Broken: true,
					Unread: "is a link that makes code of another architecture's data",
				}
			}
		}
	}
}

const linkAcross lang.Language = "a link"
