package tarball

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/job"
	"lilygate/internal/run/sandbox"
)

func TestOnlyTheFirstStraysAreListed(t *testing.T) {
	tarball, generated := listing{}, listing{}
	for i := range 1001 {
		made := fmt.Sprint("made", i)
		tarball[fmt.Sprint("stray", i)], tarball[made], generated[made] = "a", "b", "b"
	}
	s := strays(tarball, nil, generated, nil, nil)
	assert.Equal(t, []int{1000, 1001, 1000, 1001}, []int{len(s.Files), s.Count, len(s.Generated), s.GeneratedCount})
}

func BenchmarkLimitOnline(b *testing.B) {
	// The path says how many bytes to send.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.Path[1:])
		for piece, err := make([]byte, 1<<20), error(nil); size > 0 && err == nil; size -= len(piece) {
			_, err = w.Write(piece[:min(size, len(piece))])
		}
	}))
	defer server.Close()
	get := fmt.Sprintf(`get() { exec 3<>/dev/tcp/%s; printf 'GET %s/%%d HTTP/1.0\r\n\r\n' $1 >&3; read -r _ status _ <&3; [ $status = 200 ] && (($1 == 0 || $(wc -c <&3) > $1)); }`,
		strings.Replace(strings.TrimPrefix(sandbox.ServerURL, "http://"), ":", "/", 1), server.URL)
	w, base := fixture.Chroot(b)
	p := &prober{workshop: w, options: Options{AllowPrivate: true}}
	for b.Loop() {
		for _, c := range []struct {
			script  string
			allowed allowance
			want    string
		}{
			{"for _ in {1..1001}; do get 0; done", checking, "limit of 1000 requests"},
			{"get $((1 << 30))", checking, "limit of 1024 MiB"},
			{"get $((4 << 30))", fetching, "limit of 4096 MiB"},
			// A sandbox keeps the real time, so its minutes are scaled down.
			{"sleep 60", allowance{time: time.Second}, "asking took more than the limit of 1s"},
		} {
			script := sandbox.Command{Args: []string{"/bin/bash", "-ec", get + "\n" + c.script}}
			_, _, err := p.online(b.Context(), "asking", sandbox.Spec{Root: base.Layers}, script, c.allowed)
			assert.ErrorContains(b, err, c.want)
		}
	}
}

func BenchmarkLimitCommitsOfAPoll(b *testing.B) {
	r := fixture.NewRepository(b, b.TempDir())
	r.Run("echo a >a; for _ in {0..101}; do save; done; git gc -q; git update-server-info")
	server := httptest.NewServer(http.FileServer(http.Dir(r.Dir)))
	defer server.Close()
	w, base := fixture.Chroot(b)
	branch := Branch{Repository: job.Repository{URL: server.URL + "/.git", Private: true}, Source: "fern", Name: "main", Each: true}
	for b.Loop() {
		for seen, want := range map[string]int{"main~100": 100, "main~101": 1} {
			branch.Seen = r.Run("git rev-parse " + seen)
			commits, err := Follow(b.Context(), w, base, branch)
			require.NoError(b, err)
			require.Len(b, commits, want)
			assert.Equal(b, r.Run("git rev-parse main"), commits[want-1].Commit.ID)
		}
	}
}
