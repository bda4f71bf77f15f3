package tarball

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/pem"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/run/build"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

// files maps paths to content.
type files map[string]string

// garden is a shipped package's upstream, on loopback, and a workshop to probe it from.
type garden struct {
	t        *testing.T
	workshop *chroot.Workshop
	base     chroot.Chroot
	key      *openpgp.Entity
	site     string
	server   *httptest.Server
	requests atomic.Int64
	steps    []string
}

func newGarden(t *testing.T, start func(http.Handler) *httptest.Server) *garden {
	t.Helper()
	g := &garden{t: t, key: archivetest.NewKey(t), site: t.TempDir()}
	g.workshop, g.base = fixture.Chroot(t)
	g.workshop.Announce = func(step string) func() {
		g.steps = append(g.steps, strings.Fields(step)[0])
		return func() {}
	}
	g.server = start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.requests.Add(1)
		http.FileServer(http.Dir(g.site)).ServeHTTP(w, r)
	}))
	t.Cleanup(g.server.Close)
	if certificate := g.server.Certificate(); certificate != nil {
		bundle := filepath.Join(t.TempDir(), "bundle.crt")
		g.write(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}))
		t.Setenv("SSL_CERT_FILE", bundle)
	}
	return g
}

// part returns one top directory of testdata/fern.txtar.
func (g *garden) part(name string) files {
	all, err := txtar.ParseFile("testdata/fern.txtar")
	require.NoError(g.t, err)
	found := files{}
	for _, file := range all.Files {
		if path, ok := strings.CutPrefix(file.Name, name+"/"); ok {
			found[path] = string(file.Data)
		}
	}
	return found
}

func (g *garden) write(path string, content []byte) {
	require.NoError(g.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(g.t, os.WriteFile(path, content, 0o755))
}

// ship returns fern 1:1.0+dfsg-1, with changes to its tree. An empty file is
// removed, and SITE stands for upstream's URL.
func (g *garden) ship(changes files) source.Package {
	var key bytes.Buffer
	armored, err := armor.Encode(&key, openpgp.PublicKeyType, nil)
	require.NoError(g.t, err)
	require.NoError(g.t, errors.Join(g.key.Serialize(armored), armored.Close()))

	dir, tree := g.t.TempDir(), g.part("1.0")
	g.write(filepath.Join(dir, "fern_1.0+dfsg.orig.tar.gz"), g.tarball(tree))
	maps.Copy(tree, g.part("packaging"))
	maps.Copy(tree, changes)
	tree["debian/upstream/signing-key.asc"] = key.String() + "\n"
	for path, content := range tree {
		if content != "" {
			g.write(filepath.Join(dir, "fern", path), []byte(strings.ReplaceAll(content, "SITE", g.server.URL)))
		}
	}
	pkg, err := source.Import(fixture.Pack(g.t, filepath.Join(dir, "fern")), g.workshop.Blobs)
	require.NoError(g.t, err)
	return pkg
}

func (g *garden) tarball(tree files) []byte {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	w := tar.NewWriter(compressed)
	for _, path := range slices.Sorted(maps.Keys(tree)) {
		require.NoError(g.t, w.WriteHeader(&tar.Header{Name: "top/" + path, Mode: 0o644, Size: int64(len(tree[path])), ModTime: time.Unix(1e9, 0)}))
		_, err := w.Write([]byte(tree[path]))
		require.NoError(g.t, err)
	}
	require.NoError(g.t, errors.Join(w.Close(), compressed.Close()))
	return packed.Bytes()
}

func (g *garden) zip(tree files) []byte {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, path := range slices.Sorted(maps.Keys(tree)) {
		file, err := w.Create("top/" + path)
		require.NoError(g.t, err)
		_, err = file.Write([]byte(tree[path]))
		require.NoError(g.t, err)
	}
	require.NoError(g.t, w.Close())
	return packed.Bytes()
}

// publish puts an archive on upstream's site, with a signature by key.
func (g *garden) publish(name string, content []byte, key *openpgp.Entity) {
	var signature bytes.Buffer
	require.NoError(g.t, openpgp.ArmoredDetachSign(&signature, key, bytes.NewReader(content), nil))
	g.write(filepath.Join(g.site, name), content)
	g.write(filepath.Join(g.site, name+".asc"), signature.Bytes())
}

// probe leaves in steps the first word of each step that ran.
func (g *garden) probe(shipped source.Package) (Release, bool, error) {
	g.steps = nil
	return Probe(g.t.Context(), g.workshop, g.base, shipped, Options{AllowPrivate: true})
}

func (g *garden) release(shipped source.Package) Release {
	release, found, err := g.probe(shipped)
	g.check(err)
	require.True(g.t, found)
	return release
}

func (g *garden) builder(pkg source.Package) build.Builder {
	return build.Builder{Workshop: g.workshop, Package: pkg, Base: g.base, Jobs: 1}
}

// look runs a shell command in a package's patched tree.
func (g *garden) look(pkg source.Package, command string) string {
	tree, err := g.builder(pkg).Tree(g.t.Context())
	g.check(err)
	var out bytes.Buffer
	spec := sandbox.Spec{Root: g.base.Layers, Mounts: []sandbox.Mount{{Layer: tree, At: "/src"}}, Stdout: &out}
	_, err = g.workshop.Run(g.t.Context(), "looking", spec, sandbox.Command{Args: []string{"/bin/sh", "-ec", command}, Dir: "/src/tree"})
	g.check(err)
	return out.String()
}

func (g *garden) check(err error) {
	if step, failed := errors.AsType[*chroot.StepError](err); failed {
		log, _ := os.ReadFile(g.workshop.Blobs.Path(step.Log))
		g.t.Logf("%s", log)
	}
	require.NoError(g.t, err)
}
