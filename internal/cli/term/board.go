package term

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

// Row is one line of a board: a label, a bar if the total is known, and a
// note. With no label, the note has the whole line.
type Row struct {
	Label, Note string
	Done, Total int64
}

// Board keeps a few lines of progress at the foot of the terminal, below
// whatever else is written to stderr. A nil board, which is what a pipe or a
// file gets, shows nothing.
type Board struct {
	console  *Console
	plain    io.Writer
	progress *mpb.Progress
	bars     []*mpb.Bar
	rows     atomic.Pointer[[]Row]
}

// NewBoard returns nil unless the console can take one. The caller closes it.
func (c *Console) NewBoard() *Board {
	if !c.takesEscapes() {
		return nil
	}
	if width, _, err := term.GetSize(int(c.terminal.Fd())); err != nil || width < minBoardWidth {
		return nil
	}
	b := &Board{console: c, progress: mpb.New(mpb.WithOutput(c.terminal))}
	b.Show(Row{})
	b.plain = c.divert(b.progress)
	return b
}

// Show replaces the board's lines.
func (b *Board) Show(rows ...Row) {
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
func (b *Board) filler(i int) mpb.BarFillerFunc {
	bar := mpb.BarStyle().Lbound("").Filler("━").Tip("━").Padding("·").Rbound("").Build()
	return func(w io.Writer, stat decor.Statistics) error {
		if rows := *b.rows.Load(); i < len(rows) {
			return rows[i].draw(w, bar, stat.AvailableWidth-1)
		}
		return nil
	}
}

func (r Row) draw(w io.Writer, bar mpb.BarFiller, width int) error {
	var line bytes.Buffer
	if r.Label != "" {
		labelWidth := min(width/3, 40)
		line.WriteString(runewidth.FillRight(Shorten(r.Label, labelWidth), labelWidth+1))
	}
	if r.Total > 0 {
		stat := decor.Statistics{AvailableWidth: min(width/5, 24), Total: r.Total, Current: min(r.Done, r.Total)}
		if err := bar.Fill(&line, stat); err != nil {
			return err
		}
		line.WriteByte(' ')
	}
	_, err := io.WriteString(w, Shorten(line.String()+r.Note, width))
	return err
}

// Close takes the board off the screen.
func (b *Board) Close() {
	if b == nil {
		return
	}
	// mpb drops what is written while it shuts down, so that is kept for after.
	var meanwhile bytes.Buffer
	b.console.divert(&meanwhile)
	b.Show()
	b.progress.Wait()
	b.console.divert(b.plain)
	_, _ = meanwhile.WriteTo(b.console)
}
