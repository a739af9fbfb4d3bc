package protocol

import "context"

// Sink receives what a crawler finds in one round. Item and Invalid are never
// called at the same time as each other; Progress and Log may be called from
// any goroutine.
type Sink interface {
	// Item takes one find. It may block, which holds the crawler back and
	// pauses its idle limits. An error ends the round and is returned by it.
	Item(ctx context.Context, item Item) error
	// Invalid takes a find whose required fields are wrong. The item holds
	// what could be read, and always a source id.
	Invalid(ctx context.Context, item Item, problem error) error
	Progress(p Progress)
	// Log takes one line of the crawler's log: valid UTF-8, without its newline.
	Log(line string)
}

// Progress is a crawler's own account of how far it is.
type Progress struct {
	Checked int
	Emitted int
	Message string
}

// Ending says why a round is over.
type Ending string

// The ways in which a round ends.
const (
	// Finished means that the crawler ended by itself, without error.
	Finished Ending = "finished"
	// OverBudget means that it was stopped for going past its budget.
	OverBudget Ending = "over_budget"
	// TimedOut means that it passed an idle or run-time limit.
	TimedOut Ending = "timed_out"
	// Failed means that it crashed or could not start.
	Failed Ending = "failed"
	// GaveUp means that it cannot go on, and that running it again would not help.
	GaveUp Ending = "gave_up"
)

// Outcome is the result of a round that was not cancelled.
type Outcome struct {
	Ending Ending
	// Emitted counts the finds, the invalid and the repeated ones included.
	Emitted int
	// Error explains TimedOut, Failed and GaveUp to a person, and ends with the
	// last of the crawler's log.
	Error string
	// HeldUp is set with TimedOut if waiting for the Sink cost the crawler a
	// real share of its run time, so that it deserves another round.
	HeldUp bool
}
