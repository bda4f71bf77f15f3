package buildlog

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"iter"
)

const (
	// maxInflated is how much of one zip archive is looked at. Debian's largest jars hold less.
	maxInflated = 256 << 20
	// maxMemberName is the kernel's limit on a path.
	maxMemberName = 4096
)

// member is a file in a zip archive, such as a jar or a wheel.
type member struct {
	name string
	// data is nil if it could not be read, or there was no room left.
	data []byte
}

// members yields those that are not empty, and nothing for a file that is no zip archive.
func members(data []byte, room int64) iter.Seq[member] {
	return func(yield func(member) bool) {
		archive, _ := zip.NewReader(bytes.NewReader(data), int64(len(data))) // An unsafe name leaves it usable.
		if archive == nil {
			return
		}
		for _, file := range archive.File {
			if file.UncompressedSize64 == 0 && file.CompressedSize64 <= emptyDeflated {
				continue
			}
			content, whole := inflate(file, room)
			room -= int64(len(content))
			m := member{name: fmt.Sprintf("%.*s", maxMemberName, file.Name)}
			if whole {
				m.data = content
			}
			if !yield(m) {
				return
			}
		}
	}
}

// emptyDeflated is the most that deflating nothing gives.
const emptyDeflated = 5

func inflate(file *zip.File, room int64) (content []byte, whole bool) {
	if file.UncompressedSize64 > uint64(room) {
		return nil, false
	}
	reader, err := file.Open()
	if err != nil {
		return nil, false
	}
	defer reader.Close()
	content, err = io.ReadAll(io.LimitReader(reader, room))
	return content, err == nil
}
