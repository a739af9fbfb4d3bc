package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/reelin-dev/reelin/internal/cli/term"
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
	fmt.Fprintln(p.stderr, term.Clean(fmt.Sprintf(format, args...)))
}

// canAsk reports whether a person is there to answer a question.
func (p *program) canAsk() bool { return term.IsTerminal(p.stdin) && p.stderr.IsTerminal() }

// exact returns text that stdout should carry unchanged, such as a seen list.
// Only a terminal gets it cleaned.
func (p *program) exact(text string) string {
	if term.IsTerminal(p.stdout) {
		return term.CleanLines(text)
	}
	return text
}
