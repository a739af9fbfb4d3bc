package activities

import (
	"errors"
	"regexp"
	"syscall"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/text/textfile"
	"github.com/reelin-dev/reelin/workflows/contract"
)

// Three types of failure are not the end. Any other type is a permanent reason.
const (
	// OutageFailure is retried by Temporal, without end and without growing a history.
	OutageFailure = "outage"
	// TurnFailure is retried likewise, until the work's turn comes.
	TurnFailure = "turn"
	// WaitFailure asks the workflow for a timer. Its details are a [Wait].
	WaitFailure = "wait"
)

const (
	// An unknown error is tried for about half a minute.
	unknownTries = 6
	unknownDelay = 5 * time.Second
	// A write to a full disk is tried for about an hour.
	fullDiskTries = 180
	fullDiskDelay = 5 * time.Second

	maxMessageBytes = 2000
)

// Wait is a [fault.Wait] as a workflow gets it.
type Wait struct {
	Cause    string       `json:"cause"`
	Seconds  float64      `json:"seconds,omitempty"`
	Tries    int          `json:"tries,omitempty"`
	Reason   fault.Reason `json:"reason,omitempty"`
	Progress int64        `json:"progress,omitempty"`
	Host     string       `json:"host,omitempty"`
}

// AsWait returns the wait that an activity's failure asks for, if it asks for one.
func AsWait(err error) (wait Wait, ok bool) {
	failed, ok := errors.AsType[*temporal.ApplicationError](err)
	if !ok || failed.Type() != WaitFailure {
		return wait, false
	}
	return wait, failed.Details(&wait) == nil
}

// failure is the one place that decides what follows an activity's error:
//
//   - A permanent error fails the work at once.
//   - An outage is retried until the service is back, and a wait for a turn until that comes.
//   - Any other wait becomes a timer in the workflow, which also counts the tries.
//   - Any other error is a wait with few tries.
func failure(err error) error {
	if isFailure(err) {
		return err
	}
	if reason, ok := permanentReason(err); ok {
		return temporal.NewNonRetryableApplicationError(message(err), reason, nil)
	}
	if isOutage(err) {
		return temporal.NewApplicationError(message(err), OutageFailure)
	}
	if w, ok := fault.AsWait(err); ok && w.ForTurn {
		return temporal.NewApplicationErrorWithOptions(message(w), TurnFailure, temporal.ApplicationErrorOptions{
			NextRetryDelay: w.For,
			Category:       temporal.ApplicationErrorCategoryBenign,
		})
	}
	wait := waitAfter(err)
	return temporal.NewApplicationErrorWithOptions(wait.Cause, WaitFailure, temporal.ApplicationErrorOptions{
		NonRetryable: true, // by the server
		Category:     temporal.ApplicationErrorCategoryBenign,
		Details:      []any{wait},
	})
}

// isFailure reports whether the activity has itself decided what follows.
func isFailure(err error) bool {
	_, ok := errors.AsType[*temporal.ApplicationError](err)
	return ok
}

func permanentReason(err error) (reason string, ok bool) {
	if f, ok := fault.As(err); ok {
		return string(f.Reason), true
	}
	if _, ok := problem.As(err); ok {
		return contract.Refused, true
	}
	return string(fault.InternalError), db.BadData(err)
}

func isOutage(err error) bool { return fault.IsOutage(err) || db.Unavailable(err) }

func isUnknown(err error) bool {
	_, permanent := permanentReason(err)
	_, waits := fault.AsWait(err)
	return !permanent && !waits && !isOutage(err) && !isFailure(err)
}

// waitAfter returns the wait for an error that is neither permanent nor an outage.
func waitAfter(err error) Wait {
	if w, ok := fault.AsWait(err); ok {
		return Wait{Cause: message(w), Seconds: w.For.Seconds(), Tries: w.Tries, Reason: w.Reason, Progress: w.Progress, Host: w.Host}
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return Wait{Cause: "waiting for disk space: " + message(err), Seconds: fullDiskDelay.Seconds(), Tries: fullDiskTries, Reason: fault.TooLarge}
	}
	return Wait{Cause: message(err), Seconds: unknownDelay.Seconds(), Tries: unknownTries, Reason: fault.InternalError}
}

func message(err error) string { return forHistory(err.Error()) }

var linkPattern = regexp.MustCompile(`(?i)\b[a-z][a-z0-9+.-]*://(?:[^\s/@]*@)?([^\s/?#"]*)[^\s"]*`)

// forHistory returns text that may enter a history. Of a link it keeps only the
// host, since the rest may be signed.
func forHistory(text string) string {
	return textfile.Cut(linkPattern.ReplaceAllString(textfile.Clean(text), "$1"), maxMessageBytes)
}
