package term

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// IsTerminal reports whether a reader or writer is a terminal.
func IsTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Console is stderr, safe for concurrent use. While a Board is up, what is
// written to the console appears above it.
type Console struct {
	terminal *os.File // nil for a pipe or a file
	getenv   func(string) string

	mu sync.Mutex
	w  io.Writer
}

// NewConsole wraps w. getenv supplies TERM and NO_COLOR.
func NewConsole(w io.Writer, getenv func(string) string) *Console {
	c := &Console{w: w, getenv: getenv}
	if IsTerminal(w) {
		c.terminal = w.(*os.File)
	}
	return c
}

// IsTerminal reports whether a person is likely to be watching.
func (c *Console) IsTerminal() bool { return c.terminal != nil }

func (c *Console) Write(b []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.w.Write(b)
}

// divert sends writes to w from now on, and returns where they went before.
func (c *Console) divert(w io.Writer) io.Writer {
	c.mu.Lock()
	defer c.mu.Unlock()
	previous := c.w
	c.w = w
	return previous
}

// Confirm asks a question, and reports whether the answer read from in is yes.
// The end of in, or of ctx, is a no.
func (c *Console) Confirm(ctx context.Context, in io.Reader, question string) bool {
	fmt.Fprintf(c, "%s [y/N] ", Clean(question))
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		fmt.Fprintln(c)
		return false
	}
}

// takesEscapes reports whether escape sequences would be obeyed, not shown.
func (c *Console) takesEscapes() bool { return c.IsTerminal() && c.getenv("TERM") != "dumb" }

// A Colour is an ANSI parameter.
type Colour string

// The colours that Paint takes.
const (
	Dim    Colour = "2"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
)

// Paint colours text that is bound for the console, if that is a terminal and
// the user has not opted out.
func (c *Console) Paint(colour Colour, text string) string {
	if !c.takesEscapes() || c.getenv("NO_COLOR") != "" {
		return text
	}
	return "\x1b[" + string(colour) + "m" + text + "\x1b[0m"
}
