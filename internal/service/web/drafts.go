package web

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"lilygate/internal/show/page"
)

const (
	draftCookie = "lilygate-draft"
	draftLife   = 12 * time.Hour
	// maxDrafts is how many are kept. Anyone can leave one, and each may be as large as a request.
	maxDrafts = 128
)

// draft is a decision's form that could not be taken, as when the session had ended.
type draft struct {
	secret string
	// place is the path of the form's page, and form is encoded as it was sent.
	place, form string
	ends        time.Time
}

// drafts are kept in memory, the oldest first.
type drafts struct {
	mu  sync.Mutex
	all []draft
}

func (d *drafts) put(place string, form url.Values) (secret string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	kept := draft{secret: rand.Text(), place: place, form: form.Encode(), ends: time.Now().Add(draftLife)}
	d.all = append(slices.Delete(d.all, 0, max(0, len(d.all)+1-maxDrafts)), kept)
	return kept.secret
}

// find returns the draft with a secret. If that is of the place given, it is no longer kept.
func (d *drafts) find(secret, takenAt string) (draft, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.IndexFunc(d.all, func(kept draft) bool { return kept.secret == secret && time.Now().Before(kept.ends) })
	if i < 0 {
		return draft{}, false
	}
	found := d.all[i]
	if found.place == takenAt {
		d.all = slices.Delete(d.all, i, i+1)
	}
	return found, true
}

// typed returns all that a decision's form holds, and which of its buttons was pressed.
func (v *visit) typed(problem string) page.Draft {
	form := url.Values{"action": {v.r.PathValue("action")}}
	for _, field := range []string{"reason", "finding", "expires", "release", "report", "shown", "waiver"} {
		if values := v.r.PostForm[field]; len(values) > 0 {
			form[field] = values
		}
	}
	return page.Draft{Form: form, Problem: problem}
}

// keepDraft keeps a decision that a page of this site has sent, and returns it with the path of that page.
func (v *visit) keepDraft() (_ page.Draft, place string) {
	isForm := v.r.Method == http.MethodPost && !v.isAPI() && v.r.PathValue("action") != ""
	if !isForm || !v.isSameOrigin() || v.r.ParseForm() != nil || !v.r.PostForm.Has("reason") {
		return page.Draft{}, ""
	}
	typed := v.typed("")
	place = local(v.r.URL.Path[:strings.LastIndexByte(v.r.URL.Path, '/')])
	v.setCookie(draftCookie, v.drafts.put(place, typed.Form), draftLife)
	return typed, place
}

// resumeDraft returns the draft that this browser left on the page that it asks for, if any.
func (v *visit) resumeDraft() page.Draft {
	kept, found := v.drafts.find(v.cookie(draftCookie), v.r.URL.Path)
	if !found || kept.place != v.r.URL.Path {
		return page.Draft{}
	}
	v.setCookie(draftCookie, "", -time.Second)
	form, _ := url.ParseQuery(kept.form) // It was encoded here.
	return page.Draft{Form: form, Problem: "your decision has not been recorded yet; check it, and send it again"}
}
