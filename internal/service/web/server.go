// Package web owns the review server: its routes, and who may use each. Every
// page has a twin in the JSON API, which docs/api.md describes.
package web

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/auth"
	"lilygate/internal/service/gatefiles"
	"lilygate/internal/show/overview"
	"lilygate/internal/show/page"
	"lilygate/internal/show/render"
	"lilygate/internal/state/store"
)

const (
	maxRequest  = 64 << 10
	readTimeout = 30 * time.Second
	// writeTimeout leaves room for the largest log on a slow line.
	writeTimeout = 10 * time.Minute
)

// Daemon is what the server needs of the daemon. It asks anew for each request,
// so that a reload takes effect.
type Daemon interface {
	Desk() gatefiles.Desk
	// Site returns the root of the pages, as people reach them.
	Site() string
	Progress() (overview.Status, error)
	// GateFault returns what went wrong when the gate's files were last written.
	GateFault() error
	// Record makes a decision.
	Record(who review.Person, request review.Request) (gate.Receipt, error)
	// Audit logs a sign-in, and Complain a fault.
	Audit(who, what string)
	Complain(chore string, err error)
}

type server struct {
	Daemon
	provider        auth.Provider
	making, sending *semaphore.Weighted
	gate            gateReader
	drafts          drafts
}

// anyone is the role that a route needs if it needs no login.
const anyone review.Role = ""

type route struct {
	pattern string
	needs   review.Role
	serve   func(*visit) error
}

// routes is all of them but the assets.
var routes = []route{
	{"GET /login/link/{secret}", anyone, (*visit).followLink},
	{"POST /login", anyone, (*visit).takeToken},
	{"GET /login/oidc", anyone, (*visit).beginOIDC},
	{"GET " + callbackPath, anyone, (*visit).finishOIDC},
	{"POST /logout", review.Viewer, (*visit).signOut},

	{"GET /{$}", review.Viewer, inTurn((*visit).queuePage)},
	{"GET /running", review.Viewer, inTurn((*visit).running)},
	{"GET /reports/{id}", review.Viewer, inTurn((*visit).reportPage)},
	{"GET /reports/{id}/progress", review.Viewer, inTurn((*visit).progress)},
	{"GET /reports/{id}/next", review.Viewer, inTurn((*visit).next)},
	{"GET /reports/{id}/change", review.Viewer, inTurn((*visit).changePage)},
	{"GET /reports/{id}/change/{file}/{part}", review.Viewer, inTurn((*visit).partPage)},
	{"GET /reports/{id}/as/{format}", review.Viewer, inTurn((*visit).export)},
	{"GET /reports/{id}/files/{sha256}", review.Viewer, (*visit).file},
	{"POST /reports/{id}/{action}", review.Reviewer, (*visit).reportForm},
	{"GET /together", review.Viewer, inTurn((*visit).togetherPage)},
	{"POST /together/{action}", review.Reviewer, (*visit).togetherForm},
	{"GET /packages/{source}", review.Viewer, inTurn((*visit).packagePage)},
	{"POST /packages/{source}/{action}", review.Reviewer, (*visit).packageForm},
	{"GET /gate", review.Viewer, (*visit).gatePage},
	{"GET /migrations", review.Viewer, inTurn((*visit).migrationsPage)},

	{"GET /api/v1/status", review.Viewer, inTurn(asJSON((*visit).status))},
	{"GET /api/v1/reports", review.Viewer, inTurn(asJSON((*visit).listings))},
	{"GET /api/v1/reports/{id}", review.Viewer, inTurn(asJSON((*visit).record))},
	{"GET /api/v1/reports/{id}/change", review.Viewer, inTurn(asJSON((*visit).changeIndex))},
	{"GET /api/v1/reports/{id}/change/{file}/{part}", review.Viewer, inTurn(asJSON((*visit).changePart))},
	{"GET /api/v1/reports/{id}/as/{format}", review.Viewer, inTurn((*visit).export)},
	{"GET /api/v1/reports/{id}/files/{sha256}", review.Viewer, (*visit).file},
	{"POST /api/v1/reports/{id}/{action}", review.Reviewer, asJSON((*visit).decide)},
	{"POST /api/v1/together/{action}", review.Reviewer, asJSON((*visit).decideTogether)},
	{"GET /api/v1/packages/{source}", review.Viewer, inTurn(asJSON((*visit).dossier))},
	{"POST /api/v1/packages/{source}/{action}", review.Reviewer, asJSON((*visit).decide)},
	{"GET /api/v1/gate", review.Viewer, (*visit).allRulings},
	{"GET /api/v1/gate/{source}/{version}", review.Viewer, asJSON((*visit).rulings)},
	{"GET /api/v1/migrations", review.Viewer, inTurn(asJSON((*visit).migrations))},

	// Not even which routes exist is told without a login.
	{"/", review.Viewer, func(*visit) error { return review.Unknown.Refuse("there is nothing at this address") }},
}

// NewServer returns the review server.
func NewServer(daemon Daemon) *http.Server {
	s := &server{Daemon: daemon, making: semaphore.NewWeighted(maxMaking), sending: semaphore.NewWeighted(maxSending)}
	mux := http.NewServeMux()
	mux.Handle("GET /assets/{file}", http.FileServerFS(page.Assets()))
	for _, r := range routes {
		mux.HandleFunc(r.pattern, func(w http.ResponseWriter, request *http.Request) {
			v := &visit{server: s, desk: s.Desk(), w: w, r: request}
			err := v.admit(r.needs)
			if err == nil {
				err = r.serve(v)
			}
			if err != nil {
				v.fail(err)
			}
		})
	}
	return &http.Server{
		Handler:     http.MaxBytesHandler(s.guard(mux), maxRequest),
		ReadTimeout: readTimeout, WriteTimeout: writeTimeout, MaxHeaderBytes: maxRequest,
	}
}

// visit is one request.
type visit struct {
	*server
	desk gatefiles.Desk
	w    http.ResponseWriter
	r    *http.Request
	// who is nil without a login, and session is empty unless that came from the cookie.
	who     *review.Credential
	session string
}

func (v *visit) isAPI() bool {
	return strings.HasPrefix(v.r.URL.Path, "/api/")
}

func (v *visit) show(status int, body page.Body) error {
	frame := page.Frame{Who: v.who, CSRF: csrfToken(v.session)}
	if v.who != nil {
		// A page is worth showing without these.
		frame.Open, _ = v.desk.Store.CountOpen()
		if fault := v.GateFault(); fault != nil {
			frame.Alarm = fault.Error()
		}
	}
	v.html().WriteHeader(status)
	return page.Write(v.w, frame, body)
}

func (v *visit) html() http.ResponseWriter {
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	return v.w
}

func (v *visit) answer(status int, value any) error {
	v.w.Header().Set("Content-Type", "application/json")
	v.w.WriteHeader(status)
	return render.WriteJSON(v.w, value)
}

func asJSON[T any](get func(*visit) (T, error)) func(*visit) error {
	return func(v *visit) error {
		value, err := get(v)
		if err != nil {
			return err
		}
		_ = v.answer(http.StatusOK, value) // The caller has gone.
		return nil
	}
}

// statusError is a refusal with a status of its own.
type statusError struct {
	status int
	reason string
}

func (e *statusError) Error() string {
	return e.reason
}

func statusOf(err error) int {
	if own, found := errors.AsType[*statusError](err); found {
		return own.status
	}
	if refused, found := errors.AsType[*review.RefusedError](err); found {
		return map[review.Fault]int{review.Invalid: http.StatusBadRequest, review.Unknown: http.StatusNotFound, review.Conflict: http.StatusConflict}[refused.Fault]
	}
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, page.ErrNoChange) {
		return http.StatusNotFound
	}
	return http.StatusInternalServerError
}

func (v *visit) fail(err error) {
	status, reason := statusOf(err), err.Error()
	if status == http.StatusInternalServerError && v.r.Context().Err() == nil {
		if v.Complain("serve "+v.r.Pattern, err); v.who == nil {
			reason = "lilygate could not do that; its journal has the cause"
		}
	}
	if status == http.StatusUnauthorized {
		v.w.Header().Set("WWW-Authenticate", `Bearer realm="lilygate"`)
	}
	v.w.Header().Del("Content-Disposition")
	switch draft, place := v.keepDraft(); {
	case v.isAPI():
		_ = v.answer(status, map[string]string{"error": reason})
	case status == http.StatusUnauthorized:
		shown := v.signInPage(err)
		shown.Draft, shown.Next = draft, cmp.Or(place, shown.Next)
		_ = v.show(status, shown)
	default:
		_ = v.show(status, page.Problem{Heading: http.StatusText(status), Text: reason, Draft: draft, Back: place})
	}
}
