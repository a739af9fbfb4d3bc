package fault

import (
	"errors"
	"fmt"
	"time"
)

// Wait means that work cannot go on yet, for a cause that will pass. The work
// gives up its worker's slot, and is taken up again after a timer.
type Wait struct {
	// For is how long to stay away. Zero leaves that to the workflow.
	For time.Duration
	// Cause is a sentence for a person, shown for as long as the wait lasts.
	Cause string
	// Tries is how often the work is tried before it fails. Zero leaves that
	// to the workflow.
	Tries int
	// Reason is what the work then fails with. Empty means [InternalError].
	Reason Reason
	// Progress is how far the work has come. Its tries are counted afresh
	// whenever it gets further than before.
	Progress int64
	// Host, if set, is the host that all its other items must wait for too.
	Host string
	// ForTurn means that the work is queued behind other work that is getting
	// on. It uses no try, and an item keeps its place in its run.
	ForTurn bool
}

func (w *Wait) Error() string { return w.Cause }

// AsWait returns the wait in err's chain, if there is one.
func AsWait(err error) (*Wait, bool) { return errors.AsType[*Wait](err) }

// Outage means that a whole service, such as a store, is down or will not let
// us in. Every other item would fail alike, so work waits until it is back.
type Outage struct{ cause error }

// NewOutage formats an outage as [fmt.Errorf] would. The text names the service.
func NewOutage(format string, args ...any) error { return &Outage{fmt.Errorf(format, args...)} }

func (o *Outage) Error() string { return o.cause.Error() }

func (o *Outage) Unwrap() error { return o.cause }

// IsOutage reports whether err's chain holds an [Outage].
func IsOutage(err error) bool {
	_, ok := errors.AsType[*Outage](err)
	return ok
}
