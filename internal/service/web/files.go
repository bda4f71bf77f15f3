package web

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
	"lilygate/internal/show/page"
	"lilygate/internal/show/render"
)

// attach has the browser save the answer, and never show it.
func (v *visit) attach(name string) {
	v.w.Header().Set("Content-Type", "application/octet-stream")
	v.w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", name))
}

func (v *visit) export() error {
	format, err := render.ParseFormat(v.r.PathValue("format"), render.ReportFormats()...)
	if err != nil {
		return review.Unknown.Refuse("%v", err)
	}
	r, err := v.report()
	if err != nil {
		return err
	}
	v.attach("lilygate-" + r.ID + "." + string(format))
	if format == render.HTML {
		return page.Write(v.w, page.Frame{Standalone: true}, r)
	}
	return render.Printer{Out: v.w, Format: format, StateFlags: r.StateFlags}.Report(r.Record())
}

// file serves an input or a log, but only one that the report names. It holds its turn only while it holds the report.
func (v *visit) file() error {
	var (
		id             string
		input          []byte
		isInput, isLog bool
	)
	name := digest.Digest(strings.ToLower(v.r.PathValue("sha256")))
	err := v.take(func() error {
		r, _, err := v.desk.Store.Report(v.r.PathValue("id"))
		input, isInput = r.Input(name)
		id, isLog = r.ID, slices.Contains(r.Files(), name)
		return err
	})
	switch {
	case err != nil:
		return err
	case isInput:
		v.attach(id + "-" + name.Short() + ".bin")
		_, _ = v.w.Write(input) // The caller has gone.
		return nil
	case !isLog:
		return review.Unknown.Refuse("report %s has no such input or log", id)
	}
	file, err := v.desk.Blobs.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return review.Unknown.Refuse("that file is no longer kept; [retention] evidence_days says for how long they are")
	} else if err != nil {
		return err
	}
	defer file.Close()
	if v.isAPI() {
		v.attach(id + "-" + name.Short())
		_, _ = io.Copy(v.w, file)
		return nil
	}
	v.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	copyPrintable(v.w, file)
	return nil
}

// copyPrintable spells out what would hide or reorder the text. It stops when either end does.
func copyPrintable(w io.Writer, r io.Reader) {
	for lines := bufio.NewReader(r); ; {
		line, continues, err := lines.ReadLine()
		if err != nil {
			return
		}
		text := report.Printable(strings.ReplaceAll(string(line), "\t", "    "))
		if !continues {
			text += "\n"
		}
		if _, err := io.WriteString(w, text); err != nil {
			return
		}
	}
}
