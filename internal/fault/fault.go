// Package fault sorts errors by what should follow them:
//
//   - An [Error] is permanent. It fails the item, with a [Reason].
//   - A [Wait] passes by itself. The work is taken up again after a timer.
//   - An [Outage] is retried until the service is back.
//
// An error of none of these types is retried a limited number of times.
package fault

import (
	"errors"
	"fmt"
)

// Reason is a stable code that programs may switch on.
type Reason string

// Reasons for a duplicate.
const (
	Exact         Reason = "exact"
	Perceptual    Reason = "perceptual"
	DeletedBefore Reason = "deleted_before"
	SeenBefore    Reason = "seen_before"
)

// Reasons for a failure.
const (
	InvalidItem    Reason = "invalid_item"
	NotAVideo      Reason = "not_a_video"
	HTTPError      Reason = "http_error"
	NetworkError   Reason = "network_error"
	LinkExpired    Reason = "link_expired"
	Incomplete     Reason = "incomplete"
	TooLarge       Reason = "too_large"
	LiveStream     Reason = "live_stream"
	DRM            Reason = "drm"
	Unsupported    Reason = "unsupported"
	PrivateAddress Reason = "private_address"
	Infected       Reason = "infected"
	MediaError     Reason = "media_error"
	Placeholder    Reason = "placeholder"
	StoreError     Reason = "store_error"
	InternalError  Reason = "internal_error"
)

// Reasons for a failure to resolve a candidate.
const (
	NotFound     Reason = "not_found"
	SignInNeeded Reason = "sign_in_needed"
	RateLimited  Reason = "rate_limited"
	SourceError  Reason = "source_error"
	Private      Reason = "private"
	NotYetLive   Reason = "not_yet_live"
	GeoBlocked   Reason = "geo_blocked"
)

// Reasons for a skipped item.
const (
	Filtered Reason = "filtered"
	RunEnded Reason = "run_ended"
)

// Error is an item's final failure.
type Error struct {
	Reason Reason
	// Message is a sentence for a person. It is stored and shown, so it holds
	// no header, cookie, password or signed query.
	Message string
	cause   error
}

// New formats a fault as [fmt.Errorf] would, %w included.
func New(reason Reason, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	return &Error{Reason: reason, Message: err.Error(), cause: err}
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// As returns the fault in err's chain, if there is one.
func As(err error) (*Error, bool) { return errors.AsType[*Error](err) }

// Is reports whether err is a fault with the given reason.
func Is(err error, reason Reason) bool {
	f, ok := As(err)
	return ok && f.Reason == reason
}
