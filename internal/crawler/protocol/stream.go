package protocol

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// MaxLineBytes is the size limit of one line of a script's standard output.
const MaxLineBytes = 4 << 20

// Event is something that a script said: a [ItemEvent], [Progress], [Done] or, in
// place of what could not be used, a [Notice].
type Event interface{ event() }

// ItemEvent is an item. With Err set it is invalid, as [ParseItem] describes.
type ItemEvent struct {
	Item Item
	Err  error
}

// Done is a script's word that it has printed everything.
type Done struct{ Progress }

// Notice is a remark for a script's author. None of them stops a crawl.
type Notice struct {
	// Line is the line of standard output that it concerns, or 0.
	Line    int
	Problem string
	Fix     string
	// Breach is set if the script's own protocol forbids what it did.
	Breach bool
}

func (n Notice) String() string {
	if n.Line == 0 {
		return n.Problem
	}
	return fmt.Sprintf("stdout line %d: %s", n.Line, n.Problem)
}

func (ItemEvent) event() {}
func (Progress) event()  {}
func (Done) event()      {}
func (Notice) event()    {}

// Stream reads one round's standard output, line by line. It accepts the same
// spellings under both protocols; crawler.v2 only makes more of them breaches.
type Stream struct {
	// Protocol is V1 or V2.
	Protocol string

	line, items int
	done        bool // the latest event was done
	sawDone     bool
}

const fixDone = `Print {"type": "done", "stats": {"checked": C, "emitted": E}} once, as the last line, where E is the number of items printed.`

// Read takes the next line. Of one that is too long, pass more than
// MaxLineBytes.
func (s *Stream) Read(line []byte) []Event {
	s.line++
	if len(line) > MaxLineBytes {
		return []Event{s.notice("Print links, not page sources or file contents, and end each object with a newline.",
			"longer than %d MiB, skipped", MaxLineBytes>>20)}
	}
	objects, err := decodeObjects(line)
	if err != nil {
		fix := "Print log text with print(..., file=sys.stderr), and each event on one line with print(json.dumps(event)), without indent."
		text := string(bytes.TrimSpace(line))
		if strings.HasPrefix(text, "{'") {
			fix = "That is a Python dict: print json.dumps(event) instead."
		}
		return []Event{s.notice(fix, "skipped, as it %v: %s", err, excerpt(text))}
	}
	var events []Event
	for _, o := range objects {
		events = append(events, s.read(o)...)
	}
	return events
}

// End takes the news that the script has exited by itself, without error.
func (s *Stream) End() []Notice {
	if s.Protocol == V2 && !s.sawDone {
		return []Notice{{Problem: `the script exited without a "done" event`, Fix: fixDone, Breach: true}}
	}
	return nil
}

func (s *Stream) read(o object) []Event {
	printed, err := cleanText(o["type"])
	kind := strings.ToLower(printed)
	if err != nil {
		kind = string(o["type"])
	} else if kind == "" && o.hasAny("item", "source_id", "title", "media", "media_url", "media_local_file") {
		kind = "item"
	}
	if kind != "item" && kind != "progress" && kind != "done" {
		return []Event{s.unknown(kind, o)}
	}

	var events []Event
	if s.Protocol == V2 && printed != kind {
		events = append(events, s.notice(fmt.Sprintf(`Print "type": %q, in lower case.`, kind), `"type" is %q, not %q`, printed, kind))
	}
	if s.Protocol == V2 && s.done {
		events = append(events, s.notice(fixDone, `%q comes after "done"`, kind))
	}
	s.done = kind == "done"
	switch kind {
	case "item":
		return append(events, s.item(o)...)
	case "done":
		return append(events, s.finish(o)...)
	}
	return append(events, s.progress(o))
}

func (s *Stream) unknown(kind string, o object) Notice {
	const fix = `Print only events whose "type" is "item", "progress" or "done". Write errors to stderr, and exit with a non-zero status if the crawl cannot go on.`
	if kind == "" {
		return s.notice(fix, `skipped, as it has no "type"`)
	}
	message, _ := cleanText(o["message"])
	detail, _ := cleanText(o["error"])
	if said := cmp.Or(message, detail); said != "" {
		return s.notice(fix, `skipped, as its "type" is %q: %s`, excerpt(kind), excerpt(said))
	}
	return s.notice(fix, `skipped, as its "type" is %q`, excerpt(kind))
}

func (s *Stream) item(o object) []Event {
	s.items++
	r := itemReader{fields: o.flatten(), requireID: s.Protocol == V2}
	item := r.read()
	var events []Event
	for _, n := range r.notices {
		n.Line = s.line
		events = append(events, n)
	}
	return append(events, ItemEvent{Item: item, Err: r.err})
}

func (s *Stream) progress(o object) Progress {
	p := Progress{Emitted: s.items}
	p.Checked, _ = count(o["checked"])
	if emitted, ok := count(o["emitted"]); ok {
		p.Emitted = emitted
	}
	message, _ := cleanText(o["message"])
	p.Message = textfile.Cut(message, maxTextBytes)
	return p
}

func (s *Stream) finish(o object) []Event {
	s.sawDone = true
	stats, nested := asObject(o["stats"])
	if !nested {
		stats = o
	}
	done := Done{s.progress(stats)}
	_, counted := count(stats["emitted"])
	switch {
	case s.Protocol == V2 && (!nested || !counted):
		return []Event{s.notice(fixDone, `"done" has no stats.emitted`), done}
	case done.Emitted != s.items:
		return []Event{s.notice(fixDone, `"done" says that emitted is %d, but the script printed %d`, done.Emitted, s.items), done}
	}
	return []Event{done}
}

func (s *Stream) notice(fix, format string, args ...any) Notice {
	return Notice{Line: s.line, Problem: fmt.Sprintf(format, args...), Fix: fix, Breach: s.Protocol == V2}
}
