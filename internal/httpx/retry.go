package httpx

import (
	"context"
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// RetryAfter returns the pause that a 429 or 503 answer asks for. A date is
// read against the server's own clock, which may differ from ours.
func RetryAfter(resp *http.Response) (time.Duration, bool) {
	if resp.StatusCode != http.StatusTooManyRequests && resp.StatusCode != http.StatusServiceUnavailable {
		return 0, false
	}
	value := strings.TrimSpace(resp.Header.Get("Retry-After"))
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		const year = 365 * 24 * 3600 // keeps the product within a Duration
		return time.Duration(min(seconds, year) * float64(time.Second)), true
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	now, err := http.ParseTime(resp.Header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(until.Sub(now), 0), true
}

// PassingStatus reports whether the same request may well succeed later.
func PassingStatus(code int) bool {
	switch code {
	case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests:
		return true
	case http.StatusNotImplemented, http.StatusHTTPVersionNotSupported:
		return false
	}
	return code >= 500
}

// Permanent reports whether a request that failed with err would fail again.
func Permanent(err error) bool {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return dns.IsNotFound
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return true
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return true
	}
	return errors.Is(err, ErrPrivateAddress) || errors.Is(err, ErrRedirect) || errors.Is(err, ErrURL) ||
		errors.Is(err, ErrPaused) || errors.Is(err, ErrBomb)
}

// Backoff is the wait after the nth failure in a row, counted from 1. It
// doubles from first up to 64 times that, give or take a quarter, so that
// requests which failed together do not return together.
func Backoff(first time.Duration, n int) time.Duration {
	d := first << min(max(n-1, 0), 6)
	return d - d/4 + rand.N(d/2+1)
}

// Sleep waits for d, or returns the error of ctx if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
