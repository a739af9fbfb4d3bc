package cli

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/text/units"
)

const (
	// maxItemRows keeps the board within a small terminal.
	maxItemRows = 8
	// quietFor spaces the plain lines that only say that work goes on.
	quietFor = 10 * time.Second
)

// runView tells a run's story on stderr: a line for each round and each
// finished item, and a board of what is under way. Without a board, it says
// that in a plain line from time to time.
type runView struct {
	p     *program
	api   *client
	board *term.Board

	run       model.Run
	link      string
	waits     map[string]string // why each item waits, as last told
	toldAt    time.Time
	transfers map[string]transfer
}

// transfer is the first sight of a download, from which its speed is reckoned.
type transfer struct {
	at   time.Time
	done int64
}

func newRunView(p *program, api *client) *runView {
	return &runView{p: p, api: api, board: p.stderr.NewBoard(), toldAt: time.Now(), waits: map[string]string{}, transfers: map[string]transfer{}}
}

func (v *runView) close() { v.board.Close() }

func (v *runView) handle(e event) error {
	switch e.name {
	case "item":
		var item model.Item
		if err := e.decode(&item); err != nil {
			return err
		}
		v.reportItem(item)
	case "run":
		var run model.Run
		if err := e.decode(&run); err != nil {
			return err
		}
		v.update(run)
	}
	return nil
}

// reportItem writes the line of an item that has ended.
func (v *runView) reportItem(item model.Item) {
	delete(v.waits, item.SourceID)
	delete(v.transfers, item.SourceID)
	colour := term.Dim
	switch item.Status {
	case model.ItemStatusImported:
		colour = term.Green
	case model.ItemStatusFailed:
		colour = term.Red
	case model.ItemStatusSkipped:
		return // the summary counts these
	}
	status := v.p.stderr.Paint(colour, fmt.Sprintf("%-9s", term.Clean(string(item.Status))))
	fmt.Fprintf(v.p.stderr, "  %s  %s  %s\n", status, term.Shorten(itemName(item), 60), v.p.stderr.Paint(term.Dim, term.Clean(itemOutcome(item))))
}

func (v *runView) update(run model.Run) {
	before := v.run
	v.run = run
	// The link changes when another process takes over the data folder.
	if link := v.api.absolute(run.TemporalURL); link != v.link && link != "" {
		v.link = link
		fmt.Fprintln(v.p.stderr, "Workflow:", v.hyperlink(run.TemporalURL))
	}
	for _, round := range run.Rounds[min(len(before.Rounds), len(run.Rounds)):] {
		if run.Trigger == model.TriggerManual || run.Trigger == model.TriggerSchedule {
			v.p.notef("Round %d%s", round.Number, when(!run.All, ": asking for up to "+units.Count(round.CandidateBudget, "item")))
		}
	}
	if run.Status == model.RunStatusPaused && before.Status != run.Status {
		v.p.notef("Paused. To carry on: %s", v.p.command("run", "resume", run.RunID))
	}
	if run.Waiting != "" && before.Waiting == "" {
		v.p.notef("The run is held up: %s", run.Waiting)
	}
	if v.board != nil {
		v.board.Show(v.rows()...)
		return
	}
	for _, item := range run.Active {
		// A countdown changes the message every second; once a wait is enough.
		if item.Message != "" && v.waits[item.SourceID] == "" {
			v.p.notef("  %-9s  %s  %s", "waiting", term.Shorten(itemName(item), 60), item.Message)
		}
		v.waits[item.SourceID] = item.Message
	}
	firstWord := run.Progress.Message != "" && before.Progress.Message == ""
	if !finished(run) && (firstWord || time.Since(v.toldAt) > quietFor) {
		v.p.notef("%s", joinSet("; ", tally(run), when(len(run.Active) > 0, fmt.Sprint(len(run.Active), " under way")), crawlerProgress(run)))
		v.toldAt = time.Now()
	}
}

// hyperlink shows a link to one of the server's pages. Where a terminal lets
// it be clicked, that also signs the browser in, with the token never on screen.
func (v *runView) hyperlink(page string) string {
	text := term.Clean(v.api.absolute(page))
	if v.board == nil || !strings.HasPrefix(page, "/") {
		return text
	}
	target := signInLink(v.api.link.BaseURL(), v.api.link.Token) + "&next=" + url.QueryEscape(page)
	return term.Hyperlink(text, target)
}

func (v *runView) rows() []term.Row {
	run := v.run
	head := term.Row{Note: tally(run)}
	if n := len(run.Rounds); n > 0 {
		head.Note += fmt.Sprintf("; round %d", run.Rounds[n-1].Number)
	}
	if !run.All {
		head.Done, head.Total = int64(run.Imported), int64(run.UniqueTarget)
	}
	rows := []term.Row{{}, head}
	for _, item := range run.Active[:min(len(run.Active), maxItemRows)] {
		rows = append(rows, v.itemRow(item))
	}
	more := len(run.Active) - maxItemRows
	foot := joinSet("; ",
		when(run.Status == model.RunStatusPaused, "paused"),
		when(run.Waiting != "", "held up: "+run.Waiting),
		when(more > 0, fmt.Sprintf("%d more under way", more)),
		crawlerProgress(run))
	if foot == "" && len(run.Active) == 0 {
		foot = "waiting for items"
	}
	return append(rows, term.Row{Note: "  " + foot})
}

func (v *runView) itemRow(item model.Item) term.Row {
	row := term.Row{Label: "  " + itemName(item)}
	switch {
	case item.Message != "":
		row.Note = item.Message
	case item.Stage == model.StageFingerprint:
		row.Note = "looking for copies"
	case item.Stage == model.StageMedia:
		row.Note = "making previews"
	case item.BytesDone == 0:
		row.Note = "starting"
	default:
		row.Done, row.Total = item.BytesDone, item.BytesTotal
		row.Note = units.Size(item.BytesDone) + when(item.BytesTotal > 0, " of "+units.Size(item.BytesTotal)) + v.speed(item)
	}
	return row
}

func (v *runView) speed(item model.Item) string {
	first, seen := v.transfers[item.SourceID]
	if !seen || item.BytesDone < first.done {
		v.transfers[item.SourceID] = transfer{time.Now(), item.BytesDone}
		return ""
	}
	perSecond := float64(item.BytesDone-first.done) / time.Since(first.at).Seconds()
	return when(perSecond >= 1, ", "+units.Size(int64(perSecond))+"/s")
}

// tally is a run's counts: "3 of 10 imported, 1 duplicate, 0 failed".
func tally(run model.Run) string {
	return fmt.Sprintf("%d%s imported, %s, %d failed",
		run.Imported, when(!run.All, fmt.Sprintf(" of %d", run.UniqueTarget)), units.Count(run.Duplicates, "duplicate"), run.Failed)
}

func crawlerProgress(run model.Run) string {
	said := joinSet(", ", run.Progress.Message, when(run.Progress.Checked > 0, fmt.Sprintf("%d checked", run.Progress.Checked)))
	return when(said != "", "crawler: "+said)
}

func itemName(item model.Item) string { return cmp.Or(item.Title, item.SourceID) }

// itemOutcome says what became of an item, or why.
func itemOutcome(item model.Item) string {
	if item.Status == model.ItemStatusImported && item.Video != nil {
		v := item.Video
		return joinSet(", ", units.Length(v.DurationSeconds), picture(v.Width, v.Height), units.Size(v.SizeBytes), item.Message)
	}
	return joinSet(": ", item.Reason, item.Message)
}
