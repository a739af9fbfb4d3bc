// Package auth decides who gets in. Registering a script runs code, so the token
// is the only door: programs send it as a bearer token, and browsers trade it
// for a cookie.
package auth

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Role is what a request may do.
type Role int

const (
	// Nobody may do nothing.
	Nobody Role = iota
	// Reader may only look.
	Reader
	// Admin may do everything.
	Admin
)

const (
	cookieLife   = 90 * 24 * time.Hour
	maxFormBytes = 16 << 10
)

type roleKey struct{}

// RoleOf returns the role of the request that ctx belongs to.
func RoleOf(ctx context.Context) Role {
	role, _ := ctx.Value(roleKey{}).(Role)
	return role
}

// Refuse answers a request that does not get in.
type Refuse func(w http.ResponseWriter, r *http.Request, status int, detail string)

// Gate guards a handler. It serves /login and /logout itself.
type Gate struct {
	next    http.Handler
	refuse  Refuse
	tokens  map[Role]string
	origins *http.CrossOriginProtection
	guesses throttle
	// cookieName differs between servers, since cookies do not tell ports apart.
	cookieName string
	// secure marks the cookie for HTTPS alone, even behind a proxy that ends TLS.
	secure bool
}

// Config is who may get in.
type Config struct {
	// ReadToken may be empty, and then opens nothing.
	Token, ReadToken string
	// PublicURL is the address that browsers use, if a proxy changes it.
	PublicURL string
}

// NewGate returns a gate in front of next.
func NewGate(cfg Config, next http.Handler, refuse Refuse) *Gate {
	g := &Gate{
		next: next, refuse: refuse, origins: http.NewCrossOriginProtection(),
		tokens: map[Role]string{Admin: cfg.Token, Reader: cfg.ReadToken}, cookieName: "reelin_" + derive(cfg.Token, "name")[:6],
	}
	if public, err := url.Parse(cfg.PublicURL); err == nil && public.Host != "" {
		_ = g.origins.AddTrustedOrigin(public.Scheme + "://" + public.Host) // well formed, as just parsed
		g.secure = public.Scheme == "https"
	}
	return g
}

func (g *Gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	isBearer := strings.EqualFold(scheme, "Bearer")
	// Another site can make a browser send our cookie, but not a bearer token.
	if !isBearer && g.origins.Check(r) != nil {
		g.refuse(w, r, http.StatusForbidden, "the request came from another site")
		return
	}
	var role Role
	switch cookie, err := r.Cookie(g.cookieName); {
	case r.URL.Path == "/login":
		g.login(w, r)
		return
	case r.URL.Path == "/logout" && r.Method == http.MethodPost:
		g.setCookie(w, r, "", -time.Second)
		http.Redirect(w, r, "/", http.StatusSeeOther)
		return
	case isBearer:
		role = g.admit(w, r, strings.TrimSpace(bearer), asToken)
	case err == nil:
		role = g.admit(w, r, cookie.Value, asCookie)
	default:
		g.challenge(w, r, "this needs the token, as the header Authorization: Bearer TOKEN")
	}
	switch {
	case role == Nobody:
	case role == Reader && r.Method != http.MethodGet && r.Method != http.MethodHead:
		g.refuse(w, r, http.StatusForbidden, "the read-only token cannot change anything")
	default:
		g.next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), roleKey{}, role)))
	}
}

func (g *Gate) login(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	token := strings.TrimSpace(r.FormValue("token"))
	// Another site's images and frames must not use up this address's guesses.
	if dest := r.Header.Get("Sec-Fetch-Dest"); token == "" || (dest != "" && dest != "document") {
		g.challenge(w, r, "")
		return
	}
	if g.admit(w, r, token, asToken) == Nobody {
		return
	}
	g.setCookie(w, r, asCookie(token), cookieLife)
	next := r.FormValue("next")
	// Browsers read a backslash as a slash and drop tabs, so either could lead to another host.
	if !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.ContainsAny(next, "\\\t\r\n") {
		next = "/"
	}
	w.Header().Set("Cache-Control", "no-store")
	http.Redirect(w, r, next, http.StatusSeeOther)
}

// admit returns the role whose token, in the given form, is what was offered.
// If that is Nobody, it has answered the request.
func (g *Gate) admit(w http.ResponseWriter, r *http.Request, offered string, form func(token string) string) Role {
	client, _, _ := net.SplitHostPort(r.RemoteAddr)
	role := Nobody
	checked := g.guesses.try(r.Context(), client, func() bool {
		for candidate, token := range g.tokens {
			if token != "" && equal(offered, form(token)) {
				role = max(role, candidate)
			}
		}
		return role != Nobody
	})
	if !checked {
		w.Header().Set("Retry-After", "5")
		g.refuse(w, r, http.StatusTooManyRequests, "too many wrong tokens came from this address; wait a few seconds")
	} else if role == Nobody {
		g.challenge(w, r, "the token is wrong")
	}
	return role
}

func (g *Gate) challenge(w http.ResponseWriter, r *http.Request, detail string) {
	w.Header().Set("WWW-Authenticate", `Bearer realm="reelin"`)
	g.refuse(w, r, http.StatusUnauthorized, detail)
}

// equal takes the same time whatever the two have in common, their length included.
func equal(a, b string) bool {
	hashA, hashB := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(hashA[:], hashB[:]) == 1
}

func asToken(token string) string { return token }

// asCookie keeps the token itself out of the browser. Changing the token signs everyone out.
func asCookie(token string) string { return derive(token, "cookie") }

func derive(token, purpose string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil))
}

func (g *Gate) setCookie(w http.ResponseWriter, r *http.Request, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: g.cookieName, Value: value, Path: "/", MaxAge: int(life / time.Second),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: g.secure || r.TLS != nil,
	})
}
