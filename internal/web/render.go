package web

import (
	"bytes"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/text/textfile"
	"github.com/reelin-dev/reelin/internal/web/auth"
)

const (
	// maxParameter is the API's limit on a cursor, the longest of its parameters.
	maxParameter = 8000
	// themeCookie is set by static/app.js. Reading it here saves a flash of the other theme.
	themeCookie = "reelin_theme"
)

// A builder gathers what one page shows.
type builder func(*http.Request) (view, error)

// view is a template's dot.
type view struct {
	// name is the template's file, without its extension.
	name  string
	Title string
	// Section is the entry of the navigation to mark.
	Section string
	// Poll, if set, is how often the browser renders the page again.
	Poll time.Duration
	Data any

	// The rest is the same for every page.

	Admin   bool
	Flagged int
	// HoldFor is how long the trash keeps things, in words, or empty if it keeps nothing.
	HoldFor       string
	Theme, Static string
	URL           *url.URL
}

// With returns a link to the first page of this list with one parameter
// changed. An empty value removes it.
func (v view) With(name, value string) string {
	query := v.URL.Query()
	query.Del("cursor")
	query.Del("show")
	query.Set(name, value)
	for name := range query {
		if query.Get(name) == "" {
			query.Del(name)
		}
	}
	return (&url.URL{Path: v.URL.Path, RawQuery: query.Encode()}).String()
}

// Param returns one parameter of the query.
func (v view) Param(name string) string { return v.URL.Query().Get(name) }

type pager struct{ First, Next string }

// Pager returns the links below a list, given the cursor of its next page.
func (v view) Pager(next *string) (links pager) {
	if v.Param("cursor") != "" {
		links.First = v.With("cursor", "")
	}
	if next != nil {
		links.Next = v.With("cursor", *next)
	}
	return links
}

func pageOf(r *http.Request, limit int) page.Request {
	return page.Request{Cursor: r.URL.Query().Get("cursor"), Limit: limit}
}

// choice reads a parameter that is one of the API's enumerations, or absent.
func choice[E interface {
	~string
	Valid() bool
}](r *http.Request, name string) (E, error) {
	value := E(r.URL.Query().Get(name))
	if value != "" && !value.Valid() {
		return "", problem.Invalid(name, "%s cannot be %q", name, value)
	}
	return value, nil
}

func isAdmin(r *http.Request) bool { return auth.RoleOf(r.Context()) == auth.Admin }

func adminOnly(build builder) builder {
	return func(r *http.Request) (view, error) {
		if !isAdmin(r) {
			return view{}, &problem.Error{Status: http.StatusForbidden, Detail: "the read-only token cannot add anything; sign out, and sign in with the full token"}
		}
		return build(r)
	}
}

func (p *Pages) serve(build builder) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v, err := p.build(r, build)
		status := http.StatusOK
		if err != nil {
			refusal := p.explain(r, err)
			status, v = refusal.Status, view{name: "error", Title: http.StatusText(refusal.Status), Data: refusal}
		}
		p.render(w, r, status, v)
	}
}

func (p *Pages) build(r *http.Request, build builder) (view, error) {
	if err := checkAddress(r.URL); err != nil {
		return view{}, err
	}
	v, err := build(r)
	if err == nil {
		v.Flagged, err = p.app.Flagged(r.Context())
	}
	return v, err
}

func checkAddress(u *url.URL) error {
	parts := u.Query()
	parts.Set("path", u.Path)
	for name := range parts {
		if text := parts.Get(name); text != textfile.Clean(text) || utf8.RuneCountInString(text) > maxParameter {
			return problem.Invalid(name, "%s must be UTF-8 text of at most %d characters, without U+0000", name, maxParameter)
		}
	}
	return nil
}

func (p *Pages) explain(r *http.Request, err error) *problem.Error {
	if refusal, ok := problem.As(err); ok {
		return refusal
	}
	if db.BadData(err) {
		return &problem.Error{Status: http.StatusBadRequest, Detail: "the address holds a value that cannot be looked up"}
	}
	if r.Context().Err() == nil {
		p.log.Error("a page failed", "route", r.Pattern, "error", err)
	}
	return &problem.Error{Status: http.StatusInternalServerError, Detail: "the page could not be made; the server's log says why"}
}

func (p *Pages) render(w http.ResponseWriter, r *http.Request, status int, v view) {
	v.Admin, v.URL, v.Static = isAdmin(r), r.URL, "/static/"+p.assets.version
	v.Data = auth.Visible(r.Context(), v.Data)
	if hold := p.app.Library.HoldFor(); hold > 0 {
		v.HoldFor = span(int(hold.Seconds()))
	}
	if cookie, err := r.Cookie(themeCookie); err == nil {
		v.Theme = cookie.Value
	}
	var html bytes.Buffer
	if err := p.templates[v.name].Execute(&html, v); err != nil {
		http.Error(w, p.explain(r, err).Detail, http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", p.assets.policy)
	w.Header().Set("Cache-Control", "private, no-cache")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // a browser that has left needs no answer
}

// parseTemplates pairs each page with the shared templates, whose blocks it fills.
func parseTemplates(files fs.FS) (map[string]*template.Template, error) {
	names, err := fs.Glob(files, "templates/*.html")
	if err != nil {
		return nil, err
	}
	pages := map[string]*template.Template{}
	for _, name := range names {
		t, err := template.New("layout.html").Funcs(functions()).ParseFS(files, "templates/shared/*.html", name)
		if err != nil {
			return nil, fmt.Errorf("parse %s: %w", name, err)
		}
		pages[strings.TrimSuffix(path.Base(name), ".html")] = t
	}
	return pages, nil
}
