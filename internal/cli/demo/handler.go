package demo

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

const pageSize = 6

//go:embed pages.html
var pages string

type handler struct {
	videos []video
	dir    string
	pages  *template.Template
}

func newHandler(videos []video, dir string) http.Handler {
	h := handler{videos: videos, dir: dir, pages: template.Must(template.New("").Parse(pages))}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", h.listing)
	mux.HandleFunc("GET /page/{number}", h.listing)
	mux.HandleFunc("GET /watch/{id}", h.withVideo(h.watch))
	mux.HandleFunc("GET /covers/{id}", h.withVideo(h.cover))
	mux.HandleFunc("GET /media/{id}/{file}", h.withVideo(h.media))
	mux.HandleFunc("POST /api/videos", h.api)
	mux.HandleFunc("GET /app", func(w http.ResponseWriter, _ *http.Request) { h.render(w, "app", nil) })
	mux.HandleFunc("GET /sitemap.xml", h.sitemap)
	mux.HandleFunc("GET /robots.txt", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "User-agent: *\nDisallow: /account\n\nSitemap: %s/sitemap.xml\n", origin(r))
	})
	return mux
}

func origin(r *http.Request) string { return "http://" + r.Host }

func (h handler) withVideo(serve func(http.ResponseWriter, *http.Request, video)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		i := slices.IndexFunc(h.videos, func(v video) bool { return v.ID == r.PathValue("id") })
		if i < 0 {
			http.NotFound(w, r)
			return
		}
		serve(w, r, h.videos[i])
	}
}

// page returns the videos of a page, counted from 1, and the number of the
// next page, or 0.
func (h handler) page(number int) (videos []video, next int) {
	all := slices.Collect(slices.Chunk(h.videos, pageSize))
	switch {
	case number < 1 || number > len(all):
		return nil, 0
	case number < len(all):
		next = number + 1
	}
	return all[number-1], next
}

func (h handler) render(w http.ResponseWriter, name string, data any) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = h.pages.ExecuteTemplate(w, name, data) // fails only if the client has gone
}

func (h handler) listing(w http.ResponseWriter, r *http.Request) {
	number, _ := strconv.Atoi(cmp.Or(r.PathValue("number"), "1"))
	videos, next := h.page(number)
	if videos == nil {
		http.NotFound(w, r)
		return
	}
	h.render(w, "listing", map[string]any{"Videos": videos, "Next": next})
}

func (h handler) watch(w http.ResponseWriter, r *http.Request, v video) {
	h.render(w, "watch", map[string]any{"Video": v, "Origin": origin(r)})
}

func (h handler) cover(w http.ResponseWriter, r *http.Request, v video) {
	http.ServeFile(w, r, filepath.Join(h.dir, v.folder(), coverFile))
}

func (h handler) media(w http.ResponseWriter, r *http.Request, v video) {
	if from, err := url.Parse(r.Referer()); err != nil || from.Host != r.Host {
		http.Error(w, "No hotlinking: watch this video on its own page.", http.StatusForbidden)
		return
	}
	file := r.PathValue("file")
	types := map[string]string{".mp4": "video/mp4", ".m3u8": "application/vnd.apple.mpegurl", ".ts": "video/mp2t"}
	if v.dead || types[path.Ext(file)] == "" {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", types[path.Ext(file)])
	http.ServeFileFS(w, r, os.DirFS(filepath.Join(h.dir, v.folder())), file)
}

// api answers {"page": N} with that page of the listing.
func (h handler) api(w http.ResponseWriter, r *http.Request) {
	request := struct{ Page json.Number }{Page: "1"}
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<10)).Decode(&request)
	number, notWhole := strconv.Atoi(request.Page.String())
	if err != nil || notWhole != nil {
		http.Error(w, `Send a JSON body such as {"page": 1}.`, http.StatusBadRequest)
		return
	}
	videos, next := h.page(number)
	entries := []map[string]any{}
	for _, v := range videos {
		entries = append(entries, map[string]any{
			"id": v.ID, "title": v.Title, "author": v.Author, "description": v.Description, "tags": v.Tags,
			"seconds": v.Seconds(), "published": v.Published.Format(time.DateOnly),
			"page": v.PagePath(), "file": v.MediaPath(), "cover": v.CoverPath(),
		})
	}
	answer := map[string]any{"videos": entries, "next_page": nil}
	if next > 0 {
		answer["next_page"] = next
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // fails only if the client has gone
}

func (h handler) sitemap(w http.ResponseWriter, r *http.Request) {
	type entry struct {
		Loc     string `xml:"loc"`
		LastMod string `xml:"lastmod"`
	}
	var set struct {
		XMLName xml.Name `xml:"http://www.sitemaps.org/schemas/sitemap/0.9 urlset"`
		Entries []entry  `xml:"url"`
	}
	for _, v := range h.videos {
		set.Entries = append(set.Entries, entry{origin(r) + v.PagePath(), v.Published.Format(time.DateOnly)})
	}
	w.Header().Set("Content-Type", "application/xml")
	fmt.Fprint(w, xml.Header)
	_ = xml.NewEncoder(w).Encode(set) // fails only if the client has gone
}
