package buildlog

import (
	"bytes"
	"cmp"

	"lilygate/internal/digest"
)

// headSize is enough for a magic number, a "#!" line, or the first lines of a module.
const headSize = 512

// look describes a file, and the members of a zip archive that is not the system's.
func (r *Recorder) look(id FileID, data []byte) {
	f := &r.record.Files[id]
	f.Content = describe(data)
	if f.Form != Binary || f.Origin == System {
		return
	}
	_, seen := r.alike[f.Digest]
	for m := range members(data, maxInflated) {
		if m.data == nil {
			f.Overfull = true
			continue
		}
		sum := digest.Of(m.data)
		if first, known := r.alike[sum]; known {
			r.copies.claim(f.Writers, r.record.Files[first].Name)
			r.copies.claim(f.Writers, m.name)
		} else if !seen { // A copy is about to lose its number.
			r.zipped[sum] = cmp.Or(r.zipped[sum], id)
		}
	}
}

// pack notes a file that dpkg-deb has been given.
func (r *Recorder) pack(id FileID, h Handle) {
	f, packed := &r.record.Files[id], Packed{File: id, Path: h.Name()}
	if f.Form == Binary && f.Pieces == nil {
		packed.File = cmp.Or(r.zipped[f.Digest], id)
	}
	var inside []Packed
	if f.Origin == Made || f.Form != Text || f.Minified {
		h.View(func(data []byte) {
			packed.Head = head(data)
			inside = r.unpack(id, packed.Path, data)
		})
	}
	r.record.Packed = append(append(r.record.Packed, packed), inside...)
}

func (r *Recorder) unpack(id FileID, name string, data []byte) (inside []Packed) {
	if r.record.Files[id].Form != Binary {
		return nil
	}
	for m := range members(data, maxInflated) {
		packed := Packed{File: id, Path: name, Member: m.name, Head: head(m.data)}
		if m.data != nil {
			sum := digest.Of(m.data)
			packed.File = cmp.Or(r.zipped[sum], r.alike[sum], id)
		}
		inside = append(inside, packed)
	}
	return inside
}

func head(data []byte) []byte {
	return bytes.Clone(data[:min(len(data), headSize)])
}
