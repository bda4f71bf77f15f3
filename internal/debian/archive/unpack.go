package archive

import (
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"golang.org/x/sys/unix"
)

var errSlowToUnpack = pastLimit("%d minutes to unpack and read it", int64(unpackTimeout.Minutes()))

// unpack returns the text of a file that has the given extension. Reading
// fails past limit bytes, and when ctx ends.
func unpack(ctx context.Context, packed io.Reader, extension string, limit int64) (*boundedText, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, unpackTimeout, errSlowToUnpack)
	text, err := decoder(ctx, packed, extension)
	if err != nil {
		cancel()
		return nil, err
	}
	return &boundedText{ctx: ctx, cancel: cancel, text: text, limit: limit}, nil
}

func decoder(ctx context.Context, packed io.Reader, extension string) (io.ReadCloser, error) {
	switch extension {
	case ".xz", ".lzma":
		return startXZ(ctx, packed)
	case ".lz4":
		return io.NopCloser(lz4.NewReader(packed)), nil
	case ".zst":
		text, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxUnpackMemory))
		if err != nil {
			return nil, err
		}
		return text.IOReadCloser(), nil
	case ".gz":
		return gzip.NewReader(packed)
	case ".bz2":
		return io.NopCloser(bzip2.NewReader(packed)), nil
	}
	return io.NopCloser(packed), nil
}

type boundedText struct {
	ctx         context.Context
	cancel      context.CancelFunc
	text        io.ReadCloser
	read, limit int64
}

func (b *boundedText) Read(p []byte) (int, error) {
	n, err := b.text.Read(p)
	b.read += int64(n)
	switch {
	case b.ctx.Err() != nil:
		return 0, context.Cause(b.ctx)
	case b.read > b.limit:
		return 0, pastLimit("%d MiB unpacked", b.limit>>20)
	case errors.Is(err, zstd.ErrWindowSizeExceeded):
		return 0, pastLimit("%d MiB of memory to unpack it", maxUnpackMemory>>20)
	}
	return n, err
}

func (b *boundedText) Close() error {
	b.cancel()
	return b.text.Close()
}

// xzProcess is the output of xz(1). Its end is an error unless xz succeeded.
type xzProcess struct {
	out  io.Reader
	wait func() error
}

// startXZ runs xz(1), and not a Go library. On trixie's Sources.xz it takes 0.9 s
// of processor time to the 1.6 s of ulikunitz/xz, and runs beside the scan. It
// is also the liblzma that apt uses, so it has every filter that apt has.
func startXZ(ctx context.Context, packed io.Reader) (io.ReadCloser, error) {
	cmd := exec.CommandContext(ctx, "xz", "--decompress", "--stdout", "--format=auto", "--threads=1",
		"--memlimit-decompress="+strconv.Itoa(maxUnpackMemory))
	var complaint bytes.Buffer
	// An empty environment, since XZ_OPT and XZ_DEFAULTS would add options.
	cmd.Stdin, cmd.Stderr, cmd.Env = packed, &complaint, []string{}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	widen(out)
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w; install xz-utils", err)
	}
	return &xzProcess{out: out, wait: sync.OnceValue(func() error {
		if err := cmd.Wait(); err != nil {
			return fmt.Errorf("%w: %.200q", err, bytes.TrimSpace(complaint.Bytes()))
		}
		return nil
	})}, nil
}

// widen lets xz run ahead of the scan, where the usual pipe of 64 KiB has the
// two take turns. It is only a matter of speed, so a refusal is ignored.
func widen(pipe io.Reader) {
	const size = 1 << 20
	if file, ok := pipe.(*os.File); ok {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETPIPE_SZ, size)
	}
}

func (x *xzProcess) Read(p []byte) (int, error) {
	n, err := x.out.Read(p)
	if errors.Is(err, io.EOF) && x.wait() != nil {
		return n, x.wait()
	}
	return n, err
}

// Close waits for xz, which the end of its context has stopped.
func (x *xzProcess) Close() error {
	return x.wait()
}
