package script

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/reelin-dev/reelin/internal/secret"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const (
	maxLogLineBytes = 8 << 10
	// A round keeps 1 MiB of log: its start, passed on as it comes, and its
	// end, passed on afterwards. The rest is room for the line between them.
	logStartBytes = 768 << 10
	logEndBytes   = 255 << 10
	// quotedLogBytes is how much of the log an Outcome quotes.
	quotedLogBytes = 2 << 10
)

// roundLog cleans, masks and limits one round's log. It is safe for
// concurrent use.
type roundLog struct {
	write func(string)
	mask  *secret.Mask

	mu               sync.Mutex
	started, dropped int // bytes passed on; lines left out
	end              tail
	stderr, warnings tail
}

func newRoundLog(write func(string), mask *secret.Mask) *roundLog {
	return &roundLog{
		write: write, mask: mask,
		end: tail{limit: logEndBytes}, stderr: tail{limit: quotedLogBytes}, warnings: tail{limit: quotedLogBytes},
	}
}

var terminalEscape = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~])?`)

// script takes a line of the script's stderr.
func (l *roundLog) script(line string) {
	// Progress bars redraw themselves after a carriage return.
	line = strings.TrimRight(line, "\r")
	l.add(line[strings.LastIndexByte(line, '\r')+1:], &l.stderr)
}

// warn takes a remark of ours on the script.
func (l *roundLog) warn(line string) { l.add("warning: "+line, &l.warnings) }

func (l *roundLog) add(line string, recent *tail) {
	line = l.clean(line)
	if strings.TrimSpace(line) == "" {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if recent != nil {
		recent.add(line)
	}
	if l.end.size == 0 && l.started+len(line) < logStartBytes {
		l.started += len(line) + 1
		l.write(line)
		return
	}
	l.dropped += l.end.add(line)
}

func (l *roundLog) clean(line string) string {
	line = terminalEscape.ReplaceAllString(textfile.Clean(line), "")
	line = strings.ReplaceAll(l.mask.Message(line), "\n", " ")
	if len(line) > maxLogLineBytes {
		return textfile.Cut(line, maxLogLineBytes-len("…")) + "…"
	}
	return line
}

func (l *roundLog) cleanLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = l.clean(line)
	}
	return strings.Join(lines, "\n")
}

// flush passes on the end of a log that was too long to pass on as it came.
func (l *roundLog) flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.dropped > 0 {
		l.write(fmt.Sprintf("warning: the log of a round is limited to 1 MiB; %d lines are left out here", l.dropped))
	}
	for _, line := range l.end.lines {
		l.write(line)
	}
}

// quote returns the end of stderr or, if the script wrote nothing there,
// our last warnings, which quote what it printed in place of events.
func (l *roundLog) quote() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stderr.size > 0 {
		return strings.Join(l.stderr.lines, "\n")
	}
	return strings.Join(l.warnings.lines, "\n")
}

// tail holds the latest lines that fit in limit bytes, and at least one.
type tail struct {
	limit, size int
	lines       []string
}

func (t *tail) add(line string) (dropped int) {
	t.lines = append(t.lines, line)
	t.size += len(line) + 1
	for t.size > t.limit && len(t.lines) > 1 {
		dropped++
		t.size -= len(t.lines[0]) + 1
		t.lines = t.lines[1:]
	}
	return dropped
}
