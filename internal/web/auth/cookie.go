package auth

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"
	"time"
)

const (
	cookieLife   = 90 * 24 * time.Hour
	maxFormBytes = 16 << 10
)

// SignIns records which browsers are signed in, for every server of a library.
type SignIns interface {
	AddSignIn(ctx context.Context, id string, until time.Time) error
	HasSignIn(ctx context.Context, id string) (bool, error)
	RemoveSignIn(ctx context.Context, id string) error
}

// cookieValue is a sign-in's id with proof of the token. The token itself stays
// out of the browser, and changing it signs everyone out.
func cookieValue(token, id string) string { return id + "." + derive(token, "cookie "+id) }

func derive(token, purpose string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil))
}

func (g *Gate) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	token := strings.TrimSpace(r.FormValue("token"))
	// Another site's images and frames must not use up this address's guesses.
	if dest := r.Header.Get("Sec-Fetch-Dest"); token == "" || (dest != "" && dest != "document") {
		g.challenge(w, r, "")
		return
	}
	if g.admitToken(w, r, token) == Nobody {
		return
	}
	id := rand.Text()
	if err := g.signIns.AddSignIn(r.Context(), id, time.Now().Add(cookieLife)); err != nil {
		g.unavailable(w, r)
		return
	}
	g.setCookie(w, r, cookieValue(token, id), cookieLife)
	next := r.FormValue("next")
	// Browsers read a backslash as a slash and drop tabs, so either could lead to another host.
	if !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.ContainsAny(next, "\\\t\r\n") {
		next = "/"
	}
	w.Header().Set("Cache-Control", "no-store")
	http.Redirect(w, r, next, http.StatusSeeOther)
}

func (g *Gate) signOut(w http.ResponseWriter, r *http.Request) {
	if cookie, err := r.Cookie(g.cookieName); err == nil {
		id, _, _ := strings.Cut(cookie.Value, ".")
		if err := g.signIns.RemoveSignIn(r.Context(), id); err != nil {
			g.unavailable(w, r)
			return
		}
	}
	g.setCookie(w, r, "", -time.Second)
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

// admitCookie is [Gate.admit] for a browser.
func (g *Gate) admitCookie(w http.ResponseWriter, r *http.Request, cookie string) Role {
	id, _, _ := strings.Cut(cookie, ".")
	role := g.admit(w, r, func(token string) bool { return equal(cookie, cookieValue(token, id)) })
	if role == Nobody {
		return Nobody
	}
	signedIn, err := g.signIns.HasSignIn(r.Context(), id)
	switch {
	case err != nil:
		g.unavailable(w, r)
		return Nobody
	case !signedIn:
		g.challenge(w, r, "this browser is signed out")
		return Nobody
	}
	return role
}

func (g *Gate) unavailable(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Retry-After", "1")
	g.refuse(w, r, http.StatusServiceUnavailable, "the database does not answer; try again")
}

func (g *Gate) setCookie(w http.ResponseWriter, r *http.Request, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: g.cookieName, Value: value, Path: "/", MaxAge: int(life / time.Second),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: g.secure || r.TLS != nil,
	})
}
