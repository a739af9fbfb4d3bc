package cli

import (
	"bytes"
	"io"
	"sync/atomic"

	"github.com/mattn/go-runewidth"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

// minBoardWidth is the narrowest terminal on which bars are worth drawing.
const minBoardWidth = 40

// boardRow is one line of a board: a label, a bar if the total is known, and a
// note. With no label, the note has the whole line.
type boardRow struct {
	label, note string
	done, total int64
}

// board keeps a few lines of progress at the foot of the terminal, below
// whatever else is written to stderr. A nil board, which is what a pipe or a
// file gets, shows nothing.
type board struct {
	console  *console
	plain    io.Writer
	progress *mpb.Progress
	bars     []*mpb.Bar
	rows     atomic.Pointer[[]boardRow]
}

// newBoard returns nil unless stderr can take one. The caller closes it.
func (p *program) newBoard() *board {
	terminal := p.stderr.terminal
	if terminal == nil || p.getenv("TERM") == "dumb" {
		return nil
	}
	if width, _, err := term.GetSize(int(terminal.Fd())); err != nil || width < minBoardWidth {
		return nil
	}
	b := &board{console: p.stderr, progress: mpb.New(mpb.WithOutput(terminal))}
	b.show(boardRow{})
	b.plain = p.stderr.divert(b.progress)
	return b
}

// show replaces the board's lines.
func (b *board) show(rows ...boardRow) {
	if b == nil {
		return
	}
	b.rows.Store(&rows)
	for len(b.bars) > len(rows) {
		last := len(b.bars) - 1
		b.bars[last].Abort(true)
		b.bars = b.bars[:last]
	}
	for len(b.bars) < len(rows) {
		bar, err := b.progress.Add(0, b.filler(len(b.bars)), mpb.BarFillerTrim())
		if err != nil {
			return // the terminal has gone
		}
		b.bars = append(b.bars, bar)
	}
}

// filler draws whichever row is i-th at the time, so that lines keep still
// while items come and go.
func (b *board) filler(i int) mpb.BarFillerFunc {
	bar := mpb.BarStyle().Lbound("").Filler("━").Tip("━").Padding("·").Rbound("").Build()
	return func(w io.Writer, stat decor.Statistics) error {
		if rows := *b.rows.Load(); i < len(rows) {
			return rows[i].draw(w, bar, stat.AvailableWidth-1)
		}
		return nil
	}
}

func (r boardRow) draw(w io.Writer, bar mpb.BarFiller, width int) error {
	var line bytes.Buffer
	if r.label != "" {
		labelWidth := min(width/3, 40)
		line.WriteString(runewidth.FillRight(shorten(r.label, labelWidth), labelWidth+1))
	}
	if r.total > 0 {
		stat := decor.Statistics{AvailableWidth: min(width/5, 24), Total: r.total, Current: min(r.done, r.total)}
		if err := bar.Fill(&line, stat); err != nil {
			return err
		}
		line.WriteByte(' ')
	}
	_, err := io.WriteString(w, shorten(line.String()+r.note, width))
	return err
}

// close takes the board off the screen.
func (b *board) close() {
	if b == nil {
		return
	}
	// mpb drops what is written while it shuts down, so that is kept for after.
	var meanwhile bytes.Buffer
	b.console.divert(&meanwhile)
	b.show()
	b.progress.Wait()
	b.console.divert(b.plain)
	_, _ = meanwhile.WriteTo(b.console)
}

// The colours that paint takes, as ANSI parameters.
const (
	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

// paint colours text that is bound for stderr, if that is a terminal and the user
// has not opted out.
func (p *program) paint(colour, text string) string {
	if p.stderr.terminal == nil || p.getenv("NO_COLOR") != "" || p.getenv("TERM") == "dumb" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}
