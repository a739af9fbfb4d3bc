package web

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
)

// assets are the style sheet and the scripts.
type assets struct {
	content map[string][]byte
	// version is part of their path and changes with any of them, so browsers may keep them for good.
	version string
	style   template.CSS
	// policy is the pages' Content-Security-Policy, which names style by its hash.
	policy string
}

func loadAssets(files fs.FS) (assets, error) {
	names, err := fs.Glob(files, "static/*")
	if err != nil {
		return assets{}, err
	}
	a := assets{content: map[string][]byte{}}
	all := sha256.New()
	for _, name := range names {
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return assets{}, fmt.Errorf("read the embedded file %s: %w", name, err)
		}
		a.content[path.Base(name)] = content
		all.Write(content)
	}
	a.version = fmt.Sprintf("%.6x", all.Sum(nil))
	// A browser hashes the text as parsed, so a checkout with CRLF must not change it.
	a.style = template.CSS(strings.ReplaceAll(string(a.content["app.css"]), "\r\n", "\n"))
	hash := sha256.Sum256([]byte(a.style))
	a.policy = strings.Join([]string{
		"default-src 'none'",
		"script-src 'self'",
		"style-src 'self' 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'",
		"img-src 'self' data:",
		"media-src 'self' blob:", // HLS reaches a <video> as a blob
		"connect-src 'self'",
		"form-action 'self'",
		"base-uri 'none'",
		"frame-ancestors 'none'",
		// No script of ours turns a string into markup, and this keeps it so.
		"require-trusted-types-for 'script'",
	}, "; ")
	return a, nil
}

func (a assets) serve(w http.ResponseWriter, r *http.Request) {
	content, ok := a.content[r.PathValue("name")]
	if !ok {
		http.NotFound(w, r)
		return
	}
	if r.PathValue("version") == a.version {
		w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
	}
	// Not package mime, which believes the host's tables: browsers refuse a module of the wrong type.
	types := map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".txt": "text/plain; charset=utf-8"}
	w.Header().Set("Content-Type", types[path.Ext(r.PathValue("name"))])
	_, _ = w.Write(content) // a browser that has left needs no answer
}
