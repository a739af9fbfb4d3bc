// Package web serves the pages. They are rendered here from package app and
// change nothing themselves: their scripts call the JSON API with the browser's
// cookie, so each operation is validated in one place.
package web

import (
	"cmp"
	"embed"
	"html/template"
	"log/slog"
	"net/http"

	"github.com/reelin-dev/reelin/internal/app"
	"github.com/reelin-dev/reelin/internal/problem"
)

//go:embed templates static
var files embed.FS

// Pages is the handler of every page. It belongs behind an [auth.Gate], from
// which it learns each request's role.
type Pages struct {
	app       *app.App
	log       *slog.Logger
	assets    assets
	templates map[string]*template.Template
	mux       *http.ServeMux
}

// New returns the pages of an app.
func New(a *app.App, log *slog.Logger) (p *Pages, err error) {
	p = &Pages{app: a, log: log, mux: http.NewServeMux()}
	if p.assets, err = loadAssets(files); err != nil {
		return nil, err
	}
	if p.templates, err = parseTemplates(files); err != nil {
		return nil, err
	}
	// The read-only token may open these, and sees what [auth.Visible] leaves of them.
	for pattern, build := range map[string]builder{
		"GET /{$}":           p.library,
		"GET /videos/{id}":   p.video,
		"GET /authors":       p.authors,
		"GET /tags":          p.tags,
		"GET /trash":         p.trash,
		"GET /review":        p.review,
		"GET /review/{id}":   p.review,
		"GET /review/rescan": p.rescan,
		"GET /crawlers":      p.crawlers,
		"GET /crawlers/{id}": p.crawler,
		"GET /runs":          p.runs,
		"GET /runs/{id}":     p.run,
		"/":                  notFound,
	} {
		p.mux.Handle(pattern, p.serve(build))
	}
	for pattern, build := range map[string]builder{
		"GET /new-crawler":   newCrawler,
		"GET /notifications": p.notifications,
		"GET /exports":       p.exports,
		"GET /exports/{id}":  p.exports,
		"GET /import":        p.importer,
		"GET /space":         p.space,
	} {
		p.mux.Handle(pattern, p.serve(adminOnly(build)))
	}
	p.mux.HandleFunc("GET /static/{version}/{name}", func(w http.ResponseWriter, r *http.Request) { p.assets.serve(w, r) })
	return p, nil
}

func (p *Pages) ServeHTTP(w http.ResponseWriter, r *http.Request) { p.mux.ServeHTTP(w, r) }

type signInPage struct {
	// Style is the style sheet itself, which the gate would not let this browser fetch.
	Style template.CSS
	Next  string
	Error string
}

// SignIn answers a browser that the gate has refused. It is an [auth.Refuse].
func (p *Pages) SignIn(w http.ResponseWriter, r *http.Request, status int, detail string) {
	data := signInPage{Style: p.assets.style, Next: r.URL.RequestURI()}
	// Whoever has offered no token has done nothing wrong yet.
	if r.URL.Path == "/login" || status != http.StatusUnauthorized {
		data.Error = detail
	}
	if r.URL.Path == "/login" {
		data.Next = cmp.Or(r.Form.Get("next"), "/")
	}
	p.render(w, r, status, view{name: "signin", Title: "Sign in", Data: data})
}

func notFound(r *http.Request) (view, error) { return view{}, problem.NotFound("page", r.URL.Path) }
