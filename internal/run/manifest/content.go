package manifest

import (
	"bytes"
	"compress/gzip"
	"debug/elf"
	"io"
	"strconv"

	"lilygate/internal/digest"
	"lilygate/internal/run/objfile"
)

const gzipMagic = "\x1f\x8b"

func isMachineCode(data []byte) bool {
	return bytes.HasPrefix(data, []byte(elf.ELFMAG)) || bytes.HasPrefix(data, []byte(objfile.ArchiveMagic))
}

// contentOf digests a file, and returns it unzipped. Whatever is not well formed is digested as it is.
func contentOf(data []byte) (Content, []byte) {
	header, inner, compressed := gunzip(data)
	if !compressed {
		return plainContent(data), data
	}
	content := plainContent(inner)
	content.Digest = digest.Key("gzip", header.Comment, string(header.Extra), string(content.Digest))
	return content, inner
}

func plainContent(data []byte) Content {
	if content, ok := archiveContent(data); ok {
		return content
	}
	return memberContent(data)
}

// memberContent does not look into containers, so that they cannot nest without end.
func memberContent(data []byte) Content {
	if content, ok := elfContent(data); ok {
		return content
	}
	content := Content{Digest: digest.Key("bytes", string(digest.Of(data))), ELF: isMachineCode(data)}
	if !bytes.Contains(data, []byte{0}) {
		content.Outline = digest.Key("lines", strconv.Itoa(bytes.Count(data, []byte("\n"))))
	}
	return content
}

// gunzip reads a file that is one gzip stream and nothing more.
func gunzip(data []byte) (header gzip.Header, inner []byte, ok bool) {
	if !bytes.HasPrefix(data, []byte(gzipMagic)) {
		return header, nil, false
	}
	rest := bytes.NewReader(data)
	stream, err := gzip.NewReader(rest)
	if err != nil {
		return header, nil, false
	}
	stream.Multistream(false)
	inner, err = io.ReadAll(io.LimitReader(stream, maxParsedSize+1))
	return stream.Header, inner, err == nil && len(inner) <= maxParsedSize && rest.Len() == 0
}
