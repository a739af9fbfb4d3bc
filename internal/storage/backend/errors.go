package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/reelin-dev/reelin/internal/fault"
)

// errGarbled means that a transfer went wrong in a way that another may not.
var errGarbled = errors.New("the transfer went wrong")

// sourceError is a failure of the reader that Put was given, not of the store.
type sourceError struct{ error }

func (e sourceError) Unwrap() error { return e.error }

// failureKind says what should follow a failure.
type failureKind int

const (
	unclear  failureKind = iota // worth a few more tries
	absent                      // the key has no file
	tooLarge                    // this file is too large for the store
	refused                     // this file fails for another lasting reason
	outage                      // every file would fail
	// These two count as outages, but some servers refuse one file this way.
	forbidden
	noAnswer
)

// kindOfStatus sorts a server's answer.
func kindOfStatus(status int) failureKind {
	switch status {
	case http.StatusRequestEntityTooLarge:
		return tooLarge
	case http.StatusForbidden:
		return forbidden
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusProxyAuthRequired,
		http.StatusRequestTimeout, http.StatusTooManyRequests:
		return outage
	case http.StatusNotFound, http.StatusMethodNotAllowed: // the store's place is gone, or is read-only
		return outage
	case http.StatusConflict, http.StatusLocked:
		return unclear
	}
	if status >= http.StatusBadRequest && status < http.StatusInternalServerError {
		return refused
	}
	return outage
}

// reporter words and types the errors of one store.
type reporter struct {
	// name is the store's name in the configuration, and place says where it is.
	name, place string
	secrets     []string
}

// report says what went wrong where, with no secret even if a server echoed one.
func (r reporter) report(ctx context.Context, kind failureKind, doing, key string, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if source, ok := errors.AsType[sourceError](cause); ok {
		return source.error
	}
	message := fmt.Sprintf("%s %s in %s: %v", doing, cmp.Or(key, "files"), r.place, cause)
	for _, secret := range r.secrets {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "(hidden)")
		}
	}
	err := &storeError{store: r.name, kind: kind, message: message, cause: cause}
	return err.as(kind)
}

// IfOthersWork tells what an outage of the named store means if the store turns
// out to take other files. It returns nil if it is an outage even then.
func IfOthersWork(name string, err error) error {
	e, ok := errors.AsType[*storeError](err)
	switch {
	case !ok || e.store != name:
		return nil
	case e.kind == forbidden:
		return e.as(refused)
	case e.kind == noAnswer:
		return e.as(unclear)
	}
	return nil
}

// storeError has no Unwrap, so that nothing can print the uncensored cause.
type storeError struct {
	store, message string
	kind           failureKind
	cause          error
}

func (e *storeError) Error() string { return e.message }

func (e *storeError) Is(target error) bool {
	if target == fs.ErrNotExist { // a missing folder or bucket is no missing file
		return e.kind == absent
	}
	return errors.Is(e.cause, target)
}

// as wraps e in the type that goes with kind.
func (e *storeError) as(kind failureKind) error {
	switch kind {
	case tooLarge:
		return fault.New(fault.TooLarge, "the file is too large for store %q: %w", e.store, e)
	case refused:
		return fault.New(fault.StoreError, "store %q refused the file: %w", e.store, e)
	case outage, forbidden, noAnswer:
		return fault.NewOutage("store %q is unavailable: %w", e.store, e)
	}
	return fmt.Errorf("store %q: %w", e.store, e)
}

// kindOfTransfer sorts a request that got no usable answer.
func kindOfTransfer(err error) failureKind {
	if errors.Is(err, errGarbled) {
		return unclear
	}
	return noAnswer
}
