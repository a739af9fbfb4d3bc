package auth_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/db/dbtest"
	"github.com/reelin-dev/reelin/internal/app"
	"github.com/reelin-dev/reelin/internal/web/auth"
)

// newGate returns a gate for bearer tokens alone.
func newGate(readToken string) http.Handler { return gateWith(nil, readToken) }

func newBrowserGate(t *testing.T) http.Handler {
	pool := dbtest.Pool(t)
	return gateWith(&app.App{Pool: pool}, "read-token")
}

func gateWith(signIns auth.SignIns, readToken string) http.Handler {
	inside := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "role ", auth.RoleOf(r.Context())) })
	return auth.NewGate(auth.Config{Token: "admin-token", ReadToken: readToken}, signIns, inside,
		func(w http.ResponseWriter, _ *http.Request, status int, detail string) { http.Error(w, detail, status) })
}

func ask(gate http.Handler, method, target string, headers ...string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	gate.ServeHTTP(w, r)
	return w
}

func TestBearerTokens(t *testing.T) {
	t.Parallel()
	gate := newGate("read-token")
	for _, c := range []struct {
		method, authorization string
		want                  int
	}{
		{"POST", "Bearer admin-token", 200}, {"POST", "bearer  admin-token", 200},
		{"GET", "Bearer read-token", 200}, {"DELETE", "Bearer read-token", 403},
		{"GET", "", 401}, {"GET", "Bearer admin-toke", 401}, {"GET", "Basic admin-token", 401},
	} {
		assert.Equal(t, c.want, ask(gate, c.method, "/", "Authorization", c.authorization).Code, c)
	}
	assert.Equal(t, 401, ask(newGate(""), "GET", "/", "Authorization", "Bearer ").Code, "an unset token opens nothing")
}

func TestTheCookieWorksOnlyFromOurOwnPages(t *testing.T) {
	t.Parallel()
	gate := newBrowserGate(t)
	login := ask(gate, "GET", "/login?token=admin-token&next=/runs")
	assert.Equal(t, "/runs", login.Header().Get("Location"))
	cookie, err := http.ParseSetCookie(login.Header().Get("Set-Cookie"))
	require.NoError(t, err)
	assert.True(t, cookie.HttpOnly)
	assert.Equal(t, http.SameSiteLaxMode, cookie.SameSite)
	assert.NotContains(t, cookie.Value, "admin-token")

	jar := cookie.Name + "=" + cookie.Value
	assert.Equal(t, 200, ask(gate, "POST", "/", "Cookie", jar, "Sec-Fetch-Site", "same-origin").Code)
	assert.Equal(t, 403, ask(gate, "POST", "/", "Cookie", jar, "Sec-Fetch-Site", "same-site").Code)
	assert.Equal(t, 403, ask(gate, "POST", "/", "Cookie", jar, "Origin", "http://other.test").Code)
	assert.Equal(t, 401, ask(gate, "GET", "/", "Cookie", cookie.Name+"=admin-token").Code)
}

func TestSigningOutEndsThatCookieAlone(t *testing.T) {
	t.Parallel()
	gate := newBrowserGate(t)
	signIn := func(token string) string {
		jar, _, _ := strings.Cut(ask(gate, "GET", "/login?token="+token).Header().Get("Set-Cookie"), ";")
		return jar
	}
	left, other, reader := signIn("admin-token"), signIn("admin-token"), signIn("read-token")
	assert.Equal(t, 403, ask(gate, "POST", "/", "Cookie", reader).Code)

	for _, jar := range []string{left, reader} {
		assert.Equal(t, 200, ask(gate, "GET", "/", "Cookie", jar).Code)
		assert.Contains(t, ask(gate, "POST", "/logout", "Cookie", jar).Header().Get("Set-Cookie"), "Max-Age=0")
		assert.Equal(t, 401, ask(gate, "GET", "/", "Cookie", jar).Code)
	}
	assert.Equal(t, 200, ask(gate, "GET", "/", "Cookie", other).Code)
}

func TestSignInNeverLeadsToAnotherSite(t *testing.T) {
	t.Parallel()
	gate := newBrowserGate(t)
	for _, next := range []string{"//other.test", `/\other.test`, "/\t/other.test", "http://other.test", "javascript:x"} {
		assert.Equal(t, "/", ask(gate, "GET", "/login?token=admin-token&next="+url.QueryEscape(next)).Header().Get("Location"), next)
	}
}

func TestGuessingIsSlowedWithoutLockingTheOwnerOut(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		gate, start := newGate(""), time.Now()
		for range 31 {
			require.Equal(t, 401, ask(gate, "GET", "/", "Authorization", "Bearer guess").Code)
		}
		assert.Equal(t, 10*time.Second, time.Since(start))

		var refused atomic.Int32
		var flood sync.WaitGroup
		for range 100 {
			flood.Go(func() {
				if ask(gate, "GET", "/", "Authorization", "Bearer guess").Code == http.StatusTooManyRequests {
					refused.Add(1)
				}
			})
		}
		flood.Wait()
		assert.EqualValues(t, 94, refused.Load())
		assert.Equal(t, 200, ask(gate, "GET", "/", "Authorization", "Bearer admin-token").Code)
	})
}
