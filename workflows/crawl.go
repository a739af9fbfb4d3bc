package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/model"
)

const (
	// StatusQuery returns a crawl's [CrawlStatus].
	StatusQuery = "status"
	// PauseSignal takes true to pause a crawl and false to resume it.
	PauseSignal = "pause"

	// maxCrashes is how often in a row a script may fail without a new item.
	maxCrashes = 3
	maxBudget  = 1 << 30
)

// CrawlInput names a run that is already in the database. It is also the
// workflow's id.
type CrawlInput struct {
	RunID string
	// Crashes and Fresh are zero at the start, and carry the round's state when
	// the workflow continues as new. All else is read from the database.
	Crashes, Fresh int
}

// CrawlStatus is a crawl's live state, and its result.
type CrawlStatus struct {
	activities.Standing
	Crawling   bool
	InFlight   int
	StopReason model.StopReason
}

type crawl struct {
	CrawlInput
	CrawlStatus
	do *activities.Crawl
}

// CrawlWorkflow gets a run its target of new videos. It runs the crawler and
// imports what it finds, and asks again with a larger budget while copies and
// failures leave it short.
func CrawlWorkflow(ctx workflow.Context, in CrawlInput) (CrawlStatus, error) {
	c := &crawl{CrawlInput: in}
	err := c.setup(ctx)
	if err == nil {
		err = c.run(ctx)
	}
	if workflow.IsContinueAsNewError(err) {
		return c.CrawlStatus, err
	}
	return c.finish(ctx, err)
}

func (c *crawl) setup(ctx workflow.Context) error {
	if err := workflow.SetQueryHandler(ctx, StatusQuery, func() (CrawlStatus, error) { return c.CrawlStatus, nil }); err != nil {
		return err
	}
	if err := local(ctx, c.do.ResumeRun, c.RunID, &c.Standing); err != nil {
		return err
	}
	workflow.Go(ctx, func(ctx workflow.Context) {
		for pauses := workflow.GetSignalChannel(ctx, PauseSignal); ; {
			pauses.Receive(ctx, &c.Paused)
		}
	})
	return nil
}

func (c *crawl) run(ctx workflow.Context) error {
	for !c.targetMet() && c.StopReason == model.StopReasonNone {
		if err := workflow.Await(ctx, func() bool { return !c.Paused }); err != nil {
			return err
		}
		if historyIsLong(ctx) {
			return workflow.NewContinueAsNewError(ctx, CrawlWorkflow, c.CrawlInput)
		}
		// A pass that is cut short is played again: the seen file carries it forward.
		outcome, whole, err := c.pass(ctx)
		if err == nil && whole {
			err = c.judge(ctx, outcome)
		}
		if err != nil {
			return err
		}
	}
	if c.targetMet() {
		c.StopReason = model.StopReasonTargetMet
	}
	if c.PreviewsLater {
		return c.makePreviews(ctx)
	}
	return nil
}

// judge decides what follows a pass whose items have all settled: the end of
// the run, the same round again, or the next round.
func (c *crawl) judge(ctx workflow.Context, outcome protocol.Outcome) error {
	var review activities.Review
	if err := local(ctx, c.do.ReviewRound, c.round(), &review); err != nil {
		return err
	}
	foundNew := review.Fresh > c.Fresh
	c.Tally, c.Fresh = review.Tally, review.Fresh

	crashed := outcome.Ending == protocol.Failed
	if c.Crashes++; !crashed || foundNew {
		c.Crashes = 0
	}
	timedOut := outcome.Ending == protocol.TimedOut
	exhausted := review.Fresh == 0 || (outcome.Ending == protocol.Finished && outcome.Emitted < c.Budget)

	switch {
	case c.targetMet():
	case c.Crashes == maxCrashes:
		c.StopReason = model.StopReasonScriptFailed
	case crashed && review.Fresh < c.Budget:
		return workflow.Sleep(ctx, time.Duration(c.Crashes)*time.Second)
	case timedOut && !foundNew && !outcome.HeldUp:
		c.StopReason = model.StopReasonScriptTimeout
	case exhausted && !timedOut && review.Expired == 0:
		c.StopReason = model.StopReasonSourceExhausted
	case c.Round >= c.MaxRounds:
		c.StopReason = model.StopReasonRoundLimit
	default:
		c.Round, c.Budget, c.Fresh = c.Round+1, min(2*c.Budget, maxBudget), 0
		return local(ctx, c.do.BeginRound, c.round(), nil)
	}
	return nil
}

// finish records the run's end, however it came.
func (c *crawl) finish(ctx workflow.Context, cause error) (CrawlStatus, error) {
	end := activities.Ending{RunID: c.RunID, Reason: c.StopReason}
	switch {
	case cause == nil:
	case ctx.Err() != nil:
		end.Reason, cause = model.StopReasonCancelled, temporal.NewCanceledError()
	default:
		end.Reason, end.Error = model.StopReasonInternalError, cause.Error()
	}
	c.StopReason = end.Reason
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	if err := local(ctx, c.do.FinishRun, end, nil); err != nil {
		return c.CrawlStatus, err
	}
	return c.CrawlStatus, cause
}

func (c *crawl) targetMet() bool { return c.Imported >= c.Target }

func (c *crawl) round() source.Round {
	return source.Round{RunID: c.RunID, Number: c.Round, Budget: c.Budget}
}
