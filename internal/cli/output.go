package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"unicode"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// errStdoutClosed means that the reader of a pipe has had enough, which is no failure.
var errStdoutClosed = errors.New("stdout was closed")

// print writes a command's result to stdout: v with --json, else what human
// writes. human need not check its writes.
func (p *program) print(v any, human func(w io.Writer)) error {
	w := bufio.NewWriter(p.stdout)
	if p.json {
		enc := json.NewEncoder(w)
		enc.SetEscapeHTML(false)
		enc.SetIndent("", "  ")
		if err := enc.Encode(v); err != nil {
			return stdoutError(err)
		}
	} else {
		human(w)
	}
	return stdoutError(w.Flush())
}

// stdoutError classifies the result of a write to stdout.
func stdoutError(err error) error {
	if errors.Is(err, syscall.EPIPE) {
		return errStdoutClosed
	}
	return err
}

// notef tells the user something on stderr, as one clean line.
func (p *program) notef(format string, args ...any) {
	fmt.Fprintln(p.stderr, clean(fmt.Sprintf(format, args...)))
}

// clean makes untrusted text one line that cannot move the cursor, recolour
// the terminal or reorder its neighbours.
func clean(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t', r == '\n', r == '\r', r == '\u2028', r == '\u2029':
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// cleanLines is clean for text that keeps its line breaks.
func cleanLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = clean(line)
	}
	return strings.Join(lines, "\n")
}

// exact returns text that stdout should carry unchanged, such as a seen list.
// Only a terminal gets it cleaned.
func (p *program) exact(text string) string {
	if asTerminal(p.stdout) != nil {
		return cleanLines(text)
	}
	return text
}

// asTerminal returns w as a file if it is a terminal, else nil.
func asTerminal(w io.Writer) *os.File {
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		return f
	}
	return nil
}

// table aligns rows by their width on screen, which text/tabwriter gets wrong
// for Chinese and Japanese. It cleans every cell.
type table struct{ rows [][]string }

func (t *table) row(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = clean(fmt.Sprint(cell))
	}
	t.rows = append(t.rows, row)
}

// field adds a row of a name and its value, unless the value is empty.
func (t *table) field(name string, value any) {
	if text := fmt.Sprint(value); text != "" {
		t.row(name, text)
	}
}

func (t *table) write(w io.Writer) {
	widths := map[int]int{}
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(cell))
		}
	}
	for _, row := range t.rows {
		var line strings.Builder
		for i, cell := range row {
			if i < len(row)-1 {
				cell = runewidth.FillRight(cell, widths[i]+2)
			}
			line.WriteString(cell)
		}
		fmt.Fprintln(w, strings.TrimRight(line.String(), " "))
	}
}

// console is stderr, safe for concurrent use. While progress bars are up, what
// is written to it is diverted to appear above them.
type console struct {
	// terminal is nil unless stderr is one.
	terminal *os.File

	mu sync.Mutex
	w  io.Writer
}

func newConsole(w io.Writer) *console { return &console{terminal: asTerminal(w), w: w} }

func (c *console) Write(b []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.w.Write(b)
}

// divert sends writes to w from now on, and returns where they went before.
func (c *console) divert(w io.Writer) io.Writer {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.w, w = w, c.w
	return w
}
