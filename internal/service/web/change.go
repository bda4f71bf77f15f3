package web

import (
	"cmp"
	"net/http"
	"strconv"

	"lilygate/internal/model/annotate"
	"lilygate/internal/show/page"
)

// ofChange gives a function the annotated change of the report that the route names.
func ofChange[T any](v *visit, read func(*page.ChangeReader) (T, error)) (none T, _ error) {
	r, _, err := v.desk.Store.Report(v.r.PathValue("id"))
	if err != nil {
		return none, err
	}
	reader, err := page.OpenChange(v.desk.Blobs, &r)
	if err != nil {
		return none, err
	}
	defer reader.Close()
	return read(reader)
}

// number returns -1, which names nothing, for what is no number.
func number(text string) int {
	n, err := strconv.ParseInt(cmp.Or(text, "0"), 10, 32)
	if err != nil {
		return -1
	}
	return int(n)
}

func (v *visit) changeIndex() (annotate.Index, error) {
	return ofChange(v, func(c *page.ChangeReader) (annotate.Index, error) { return c.Index, nil })
}

func (v *visit) changePart() (annotate.Part, error) {
	return ofChange(v, func(c *page.ChangeReader) (annotate.Part, error) {
		return c.Part(number(v.r.PathValue("file")), number(v.r.PathValue("part")))
	})
}

func (v *visit) changePage() error {
	shown, err := ofChange(v, func(c *page.ChangeReader) (page.Change, error) { return c.Page(number(v.r.FormValue("from"))) })
	if err != nil {
		return err
	}
	return v.show(http.StatusOK, shown)
}

func (v *visit) partPage() error {
	shown, err := ofChange(v, func(c *page.ChangeReader) (page.Change, error) {
		return c.File(number(v.r.PathValue("file")), number(v.r.PathValue("part")))
	})
	if err != nil {
		return err
	}
	if side := v.r.FormValue("side"); side != "" {
		return page.WriteLines(v.html(), shown, side)
	}
	return v.show(http.StatusOK, shown)
}
