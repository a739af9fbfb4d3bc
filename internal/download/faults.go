package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// networkFault decides whose trouble err is, and whether it may pass.
func networkFault(reason fault.Reason, what string, err error) error {
	if pause, ok := errors.AsType[*httpx.PauseError](err); ok && pause.Left <= httpx.MaxWait {
		until := time.Now().Add(pause.Left).Format(time.TimeOnly)
		return &fault.Wait{
			Cause: fmt.Sprintf("%s asked for a pause until %s", pause.Host, until),
			For:   pause.Left, Host: pause.Host, Tries: pauseTries, Reason: fault.HTTPError,
		}
	}
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, httpx.ErrCoordinator),
		errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		return err
	case errors.Is(err, httpx.ErrPrivateAddress):
		reason = fault.PrivateAddress
	case errors.Is(err, httpx.ErrRedirect), errors.Is(err, httpx.ErrPaused):
		reason = fault.HTTPError
	case errors.Is(err, httpx.ErrBomb):
		reason = fault.TooLarge
	}
	f := fault.New(reason, "%s: %.300s", what, textfile.Clean(err.Error()))
	if httpx.Permanent(err) {
		return f
	}
	if ne, ok := errors.AsType[net.Error](err); ok && ne.Timeout() || errors.Is(err, httpx.ErrStalled) {
		return &passingError{error: f, cost: costTimeout}
	}
	return passing(f)
}

var errNotAsAsked = errors.New("which is not what was asked for")

// errUntrusted rejects an answer that cannot be joined to what is on disk.
func errUntrusted(l *link, what string) error {
	return passing(fault.New(fault.Incomplete, "%s sent %s, %w", l, what, errNotAsAsked))
}

// status is an HTTP status that ended a request.
type status int

func (s status) Error() string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", int(s), http.StatusText(int(s))))
}

func hasStatus(err error, codes ...status) bool {
	s, ok := errors.AsType[status](err)
	return ok && slices.Contains(codes, s)
}

func (j *job) statusFault(a *answer) error {
	code := a.resp.StatusCode
	answered := fmt.Errorf("%s answered %w", a.link, status(code))
	switch {
	case a.resp.Header.Get("Cf-Mitigated") == "challenge":
		return fault.New(fault.HTTPError, "%w with a challenge for browsers, which reelin does not solve", answered)
	case httpx.PassingStatus(code):
		p := &passingError{error: fault.New(fault.HTTPError, "%w", answered), cost: costFailure}
		if wait, ok := httpx.RetryAfter(a.resp); ok && wait > 0 && wait <= shortPause {
			p.cost = costRetryAfter
		}
		return p
	case j.hasExpired(a):
		return fault.New(fault.LinkExpired, "%w: the link has expired, and the crawler must find a fresh one", answered)
	case code == http.StatusForbidden, code == http.StatusUnauthorized:
		return fault.New(fault.HTTPError, "%w; the site may want a Referer, a User-Agent or cookies", answered)
	}
	return fault.New(fault.HTTPError, "%w", answered)
}

// hasExpired guesses whether a fresh link would fare better than a.
func (j *job) hasExpired(a *answer) bool {
	saysSo := func() bool {
		page, _ := io.ReadAll(io.LimitReader(a.body, headBytes))
		return strings.Contains(strings.ToLower(string(page)), "expire")
	}
	switch a.resp.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusGone:
		return j.worked.Load() || a.link.looksSigned() || saysSo()
	case http.StatusBadRequest:
		return a.link.looksSigned() && saysSo()
	case http.StatusNotFound: // only of the link that worked: a missing segment is just missing
		return j.worked.Load() && a.link.looksSigned() && !j.isStream.Load()
	}
	return false
}

var (
	// plainParameter matches the names that say which video is wanted, and how.
	plainParameter = regexp.MustCompile(`(?i)^((video|file|clip|media)?_?(id|name)?|v|vid|f|path|format|type|ext|quality|res|lang|download|dl)$`)
	// signedPath matches a path that holds a credential or a Unix time.
	signedPath = regexp.MustCompile(`(?i)/(token|sig|signed|secure|auth)/|(token|sig|exp|expires|hmac|key)[=_-]|` +
		`[=/,_-][12]\d{9}(\d{3})?[/,_~-]|/eyJ[\w-]+\.`)
)

// looksSigned reports whether l, or a link on the way to it, may carry its own
// permission. A wrong yes costs one more round, and a wrong no the video.
func (l *link) looksSigned() bool {
	if l == nil {
		return false
	}
	for pair := range strings.SplitSeq(l.url.RawQuery, "&") {
		if name, _, _ := strings.Cut(pair, "="); !plainParameter.MatchString(name) {
			return true
		}
	}
	return signedPath.MatchString(l.url.Path) || l.from.looksSigned()
}

// reasonOf returns the reason of a fault, and "" for any other error.
func reasonOf(err error) fault.Reason {
	if f, ok := fault.As(err); ok {
		return f.Reason
	}
	return ""
}
