// Package problem marks the errors that are the caller's to mend. The API
// turns them into 4xx answers, and any other error into a 500.
package problem

import (
	"errors"
	"fmt"
	"net/http"
)

// Error is a refusal, worded for a person.
type Error struct {
	// Status is the HTTP status that fits.
	Status int
	Detail string
	// Field names the input at fault, if one is.
	Field string
	// RunID names the run that is in the way, if one is.
	RunID string
}

func (e *Error) Error() string { return e.Detail }

// As returns the refusal in err's chain, if there is one.
func As(err error) (*Error, bool) { return errors.AsType[*Error](err) }

// Invalid refuses the value of a field.
func Invalid(field, format string, args ...any) error {
	return &Error{Status: http.StatusBadRequest, Field: field, Detail: fmt.Sprintf(format, args...)}
}

// NotFound says that there is no such thing, a "video" for instance.
func NotFound(thing, id string) error {
	return &Error{Status: http.StatusNotFound, Detail: fmt.Sprintf("there is no %s %q", thing, id)}
}

// Missing is NotFound for a thing that should be there, with its own words.
func Missing(format string, args ...any) error {
	return &Error{Status: http.StatusNotFound, Detail: fmt.Sprintf(format, args...)}
}

// Conflict refuses a request that the present state does not allow.
func Conflict(format string, args ...any) error {
	return &Error{Status: http.StatusConflict, Detail: fmt.Sprintf(format, args...)}
}

// Busy refuses a request because a crawler has a run under way.
func Busy(crawlerID, runID string) error {
	return &Error{
		Status: http.StatusConflict,
		RunID:  runID,
		Detail: fmt.Sprintf("crawler %q has a run under way, %s; wait for it or cancel it", crawlerID, runID),
	}
}

// Unavailable says that the request is right but cannot be served now.
func Unavailable(format string, args ...any) error {
	return &Error{Status: http.StatusServiceUnavailable, Detail: fmt.Sprintf(format, args...)}
}
