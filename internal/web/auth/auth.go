// Package auth decides who gets in. Registering a script runs code, so the token
// is the only door: programs send it as a bearer token, and browsers trade it
// for a cookie.
package auth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// Role is what a request may do.
type Role int

const (
	// Nobody may do nothing.
	Nobody Role = iota
	// Reader may only look, and not at everything: see [Visible].
	Reader
	// Admin may do everything.
	Admin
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
	signIns SignIns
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
func NewGate(cfg Config, signIns SignIns, next http.Handler, refuse Refuse) *Gate {
	g := &Gate{
		next: next, refuse: refuse, signIns: signIns, origins: http.NewCrossOriginProtection(),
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
		g.signIn(w, r)
		return
	case r.URL.Path == "/logout" && r.Method == http.MethodPost:
		g.signOut(w, r)
		return
	case isBearer:
		role = g.admitToken(w, r, strings.TrimSpace(bearer))
	case err == nil:
		role = g.admitCookie(w, r, cookie.Value)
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

// admitToken is [Gate.admit] for the token itself.
func (g *Gate) admitToken(w http.ResponseWriter, r *http.Request, offered string) Role {
	return g.admit(w, r, func(token string) bool { return equal(offered, token) })
}

// admit returns the role whose token the request proves to have. If that is
// Nobody, it has answered the request.
func (g *Gate) admit(w http.ResponseWriter, r *http.Request, proves func(token string) bool) Role {
	client, _, _ := net.SplitHostPort(r.RemoteAddr)
	role := Nobody
	checked := g.guesses.try(r.Context(), client, func() bool {
		for candidate, token := range g.tokens {
			if token != "" && proves(token) {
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
