package buildlog

// Join returns one record of builds that ran apart, as those of a source's two kinds of package do.
// It is nil if they were not watched.
func Join(builds ...Stored) (Stored, error) {
	all := Record{Steps: make([]Step, 1), Files: make([]File, 1)}
	for _, stored := range builds {
		if stored == nil {
			return nil, nil
		}
		r, err := stored.Open()
		if err != nil {
			return nil, err
		}
		all.append(r)
	}
	return all.Store()
}

// append takes over another record's steps and files, under new numbers.
func (r *Record) append(other Record) {
	steps, files := StepID(len(r.Steps)-1), FileID(len(r.Files)-1)
	for _, s := range other.Steps[1:] {
		s.Parent, s.Image, s.Stdin = shift(s.Parent, steps), shift(s.Image, files), shift(s.Stdin, files)
		shiftAll(s.Reads, files)
		r.Steps = append(r.Steps, s)
	}
	for _, f := range other.Files[1:] {
		f.Base = shift(f.Base, files)
		shiftAll(f.Writers, steps)
		r.Files = append(r.Files, f)
	}
	for _, p := range other.Packed {
		p.File = shift(p.File, files)
		r.Packed = append(r.Packed, p)
	}
	shiftAll(other.Debs, files)
	r.Debs = append(r.Debs, other.Debs...)
}

// shift leaves zero, which is none, as it is.
func shift[ID StepID | FileID](id, by ID) ID {
	if id == 0 {
		return 0
	}
	return id + by
}

func shiftAll[ID StepID | FileID](ids []ID, by ID) {
	for i, id := range ids {
		ids[i] = shift(id, by)
	}
}
