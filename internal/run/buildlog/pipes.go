package buildlog

import "slices"

// joinLooseEnds gives a pipe that only one side was started with to the parent, as in $(...) and here-documents.
func (r *Recorder) joinLooseEnds() {
	steps, files := r.record.Steps, r.record.Files
	readers := map[FileID]StepID{}
	for id := range steps {
		for _, file := range append([]FileID{steps[id].Stdin}, steps[id].Reads...) {
			if files[file].Origin == Pipe && readers[file] == 0 {
				readers[file] = StepID(id)
			}
		}
	}
	for id := range files {
		pipe, reader := &files[id], readers[FileID(id)]
		switch {
		case pipe.Origin != Pipe:
		case reader != 0 && pipe.Writers == nil:
			pipe.Writers = []StepID{steps[reader].Parent}
		case reader == 0 && pipe.Writers != nil:
			// A linker hears from its helpers which files to read, and no more.
			if parent := &steps[steps[pipe.Writers[0]].Parent]; !parent.Is(Toolchain) {
				parent.Reads = append(parent.Reads, FileID(id))
			}
		}
	}
	for id := range steps {
		slices.Sort(steps[id].Reads)
	}
}
