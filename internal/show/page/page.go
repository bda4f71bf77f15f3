// Package page owns the review pages: what each shows, and how it looks. It
// knows nothing of HTTP or of the database.
//
// html/template keeps a package's text from becoming markup. The functions text
// and lines also keep it from hiding anything, and all of it goes through them.
package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"io/fs"
	"path"
	"sync"

	"lilygate/internal/policy/review"
)

var (
	//go:embed templates
	templateFiles embed.FS
	//go:embed assets
	assetFiles embed.FS
)

// Assets returns the style sheet, scripts and icon, which the pages expect under /assets/.
func Assets() fs.FS {
	return assetFiles
}

// Frame is what surrounds every page.
type Frame struct {
	// Who is nil until someone has signed in.
	Who *review.Credential
	// CSRF goes into every form, as the field csrf.
	CSRF string
	// Open counts the releases that need a decision.
	Open int
	// Alarm is a fault of the daemon's that a reviewer must know of.
	Alarm string
	// Standalone makes a file that needs no server: it has no forms, and links to nothing.
	Standalone bool
}

// Decides reports whether the page offers decisions.
func (f Frame) Decides() bool {
	return f.Who != nil && f.Who.Role == review.Reviewer
}

// Body is what one kind of page shows.
type Body interface {
	// file names the template that defines "title" and "main".
	file() string
}

// view is a template's dot.
type view struct {
	Frame
	Body Body
	Page string
}

// templates are parsed at first use, since this binary also starts every sandbox.
var templates = sync.OnceValue(func() map[string]*template.Template {
	parsed := map[string]*template.Template{}
	shared := template.Must(template.New("").Funcs(functions).ParseFS(templateFiles, "templates/shared/*.html"))
	pages, _ := fs.Glob(templateFiles, "templates/*.html")
	for _, name := range pages {
		parsed[path.Base(name)] = template.Must(template.Must(shared.Clone()).ParseFS(templateFiles, name))
	}
	return parsed
})

// Write writes a page, or with an error nothing.
func Write(w io.Writer, frame Frame, body Body) error {
	return execute(w, body, "layout", view{frame, body, body.file()})
}

func execute(w io.Writer, body Body, name string, dot any) error {
	var out bytes.Buffer
	if err := templates()[body.file()].ExecuteTemplate(&out, name, dot); err != nil {
		return err
	}
	_, err := out.WriteTo(w)
	return err
}

// Style is the style sheet, for a standalone file.
func (view) Style() template.CSS {
	sheet, _ := assetFiles.ReadFile("assets/style.css")
	return template.CSS(sheet)
}

// Policy allows a standalone file its style sheet, and nothing else.
func (v view) Policy() string {
	sum := sha256.Sum256([]byte(v.Style()))
	return "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// SignIn asks who is there.
type SignIn struct {
	// Next is the path to go to afterwards.
	Next string
	// Provider is the host of the OpenID Connect provider, if there is one.
	Provider string
	Problem  string
	// Draft is the decision that the end of a session has interrupted, if any.
	Draft Draft
}

func (SignIn) file() string { return "signin.html" }

// Problem says why there is no page.
type Problem struct {
	Heading, Text string
	// Draft is the decision that it has interrupted, if any, and Back leads to its form.
	Draft Draft
	Back  string
}

func (Problem) file() string { return "problem.html" }
