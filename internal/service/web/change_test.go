package web

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/annotate"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
)

// largeChange makes up so many files of so many lines, each of which reads differently.
func largeChange(files, lines int) (all []txtar.File) {
	for i := range files {
		file := txtar.File{Name: fmt.Sprintf("src/part%04d.c", i)}
		for n := range lines {
			file.Data = fmt.Appendf(file.Data, "%c\ttotal += weigh(table_%d_%d, cursor->position);\n", "rrrsi"[n/7%5], i, n)
		}
		all = append(all, file)
	}
	return all
}

func TestEveryLineIsReachedByLinksAlone(t *testing.T) {
	const files, lines = 230, 4
	s := newSite(t)
	change := append(largeChange(files, lines), txtar.File{Name: "long.c", Data: []byte(strings.Repeat("rran();\n", 700) + "sweigh(table_long);\n")})
	r, c := s.file("sprout", 2, "clean", change...), s.program(review.Viewer)
	links, words := regexp.MustCompile(`href="(/reports/\w+/change[^"]*)"`), regexp.MustCompile(`table_\w+`)
	visited, seen := map[string]bool{}, map[string]bool{}
	for queue := []string{"/reports/" + r.ID}; len(queue) > 0; queue = queue[1:] {
		page := c.expect(http.StatusOK, "GET "+queue[0], "")
		for _, word := range words.FindAllString(page, -1) {
			seen[word] = true
		}
		for _, link := range links.FindAllStringSubmatch(page, -1) {
			if !visited[link[1]] {
				visited[link[1]], queue = true, append(queue, link[1])
			}
		}
	}
	assert.Len(t, seen, files*lines+1)
	assert.Len(t, words.FindAllString(c.expect(http.StatusOK, "GET /reports/"+r.ID+"/as/html", ""), -1), files*lines+1, "a saved page has them all")
}

func TestTheChangeThroughTheAPI(t *testing.T) {
	s := newSite(t)
	r, c := s.file("sprout", 2, "clean"), s.program(review.Viewer)
	at := "GET /api/v1/reports/" + r.ID + "/change"
	assert.Equal(t, "src/print.c", decode[annotate.Index](t, c.expect(http.StatusOK, at, "")).Files[0].Path)
	assert.Equal(t, "system", decode[annotate.Part](t, c.expect(http.StatusOK, at+"/0/0", ""))[0][3].Call)
	for _, rest := range []string{"/0/1", "/9/0", "/-1/0", "/0/-1", "/a/b", "/0/99999999999999999999"} {
		c.expect(http.StatusNotFound, at+rest, "")
		c.expect(http.StatusNotFound, "GET /reports/"+r.ID+"/change"+rest, "")
	}
	c.expect(http.StatusNotFound, "GET /reports/"+r.ID+"/change?from=9", "")

	assert.Contains(t, r.Files(), r.Annotated, "a worker returns it, and the report holds it")
	require.NoError(t, os.Remove(s.Blobs.Path(r.Annotated)))
	assert.Contains(t, c.expect(http.StatusNotFound, at, ""), "no longer kept")
	assert.Contains(t, c.expect(http.StatusOK, "GET /reports/"+r.ID, ""), "no longer kept")
}

func TestEveryListCarriesTheSummary(t *testing.T) {
	s := newSite(t)
	r, c := s.file("sprout", 2, "input"), s.program(review.Viewer)
	for _, path := range []string{"/", "/gate", "/packages/sprout", "/together?report=" + r.ID} {
		page := c.expect(http.StatusOK, "GET "+path, "")
		for _, words := range []string{r.Reason, r.Extent(), `fill="url(#screened)"`} {
			assert.Contains(t, page, words, path)
		}
	}
}

func TestASharedReadingOfTheGateIsNeverStale(t *testing.T) {
	s := newSite(t)
	c := s.program(review.Viewer)
	var readers sync.WaitGroup
	for i := range 20 {
		readers.Go(func() {
			source := fmt.Sprint("source", i)
			assert.NoError(t, s.Store.Nominate([]review.Candidate{fixture.Candidate(source, 2)}, nil, time.Now()))
			_, text := c.send("GET /api/v1/gate", "")
			assert.Contains(t, text, `"`+source+`"`)
		})
	}
	readers.Wait()
	assert.Len(t, decode[[]gate.Ruling](t, c.expect(http.StatusOK, "GET /api/v1/gate", "")), 20)
}

// BenchmarkLargeChange compares the pages of a change of 100,000 lines with those of one of 1,000.
func BenchmarkLargeChange(b *testing.B) {
	s := newSite(b)
	c := s.program(review.Viewer)
	median := func(path string) float64 {
		times := make([]float64, 21)
		for i := range times {
			began := time.Now()
			c.expect(http.StatusOK, "GET "+path, "")
			times[i] = time.Since(began).Seconds()
		}
		slices.Sort(times)
		return times[len(times)/2]
	}
	small := median("/reports/" + s.file("small", 2, "clean", largeChange(5, 200)...).ID)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*small, "ms-small")
	for name, shape := range map[string][2]int{"one-file": {1, 100_000}, "500-files": {500, 200}, "5000-files": {5000, 20}} {
		at := "/reports/" + s.file(name, 2, "clean", largeChange(shape[0], shape[1])...).ID
		b.ReportMetric(median(at)/small, "x-"+name)
		b.ReportMetric(median(at+"/change/1/0?side=both")/small, "x-part-"+name)
	}
}
