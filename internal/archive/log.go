package archive

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Line is one outcome in the crawl log.
type Line struct {
	Time time.Time `json:"timestamp"`
	// Status is the HTTP status, or one of the negative codes in status.go.
	Status int    `json:"status_code"`
	Size   int64  `json:"size"`
	URL    string `json:"url"`
	// HopPath has a letter for each step from the seed, such as "LLE".
	HopPath string `json:"hop_path"`
	Via     string `json:"via,omitempty"`
	MIME    string `json:"mimetype,omitempty"`
	// Started is zero if no request was made.
	Started    time.Time `json:"started,omitzero"`
	DurationMS int64     `json:"duration_ms,omitempty"`
	// Digest is filled in from the capture of URL.
	Digest      string   `json:"content_digest,omitempty"`
	Seed        string   `json:"seed,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
	Error       string   `json:"error,omitempty"`
}

// Log appends a line to crawl.log and crawl.jsonl. A failure stops the writer.
func (w *Writer) Log(line Line) {
	for _, link := range []*string{&line.URL, &line.Via, &line.Seed} {
		*link = w.opts.Mask.Content(loggedURL(*link))
	}
	line.Error = w.opts.Mask.Message(line.Error)
	if err := w.log.write(line); err != nil {
		_ = w.fail(fmt.Errorf("add to the crawl log: %w", err))
	}
}

// maxUnlogged bounds the captures that wait for a line which may never come.
const maxUnlogged = 1 << 14

type crawlLog struct {
	dir string

	mu         sync.Mutex
	text, json *os.File // nil until the first line
	closed     bool
	// recent and older hold the captures not yet logged, by URL.
	recent, older map[string]Entry
}

func (l *crawlLog) captured(e Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.recent == nil || len(l.recent) >= maxUnlogged {
		l.recent, l.older = map[string]Entry{}, l.recent
	}
	l.recent[e.URL] = e
}

func (l *crawlLog) write(line Line) error {
	line.Time = cmp.Or(line.Time, now()).UTC()
	line.Started = line.Started.UTC()
	line.MIME = mediaType(line.MIME)

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil
	}
	if e := cmp.Or(l.recent[line.URL], l.older[line.URL]); e.URL != "" && line.Status > 0 {
		delete(l.recent, e.URL)
		line.Digest = e.Digest
		if e.Revisit() {
			line.Annotations = append(line.Annotations, "duplicate:digest")
		}
		if e.Truncated != "" {
			line.Annotations = append(line.Annotations, "truncated:"+e.Truncated)
		}
	}
	object, err := json.Marshal(line)
	if err != nil {
		return err
	}
	return errors.Join(
		l.append(&l.text, logName, []byte(line.columns())),
		l.append(&l.json, jsonLogName, append(object, '\n')),
	)
}

func (l *crawlLog) append(file **os.File, name string, line []byte) (err error) {
	if *file == nil {
		if *file, err = os.OpenFile(filepath.Join(l.dir, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644); err != nil {
			return err
		}
	}
	_, err = (*file).Write(line)
	return err
}

func (l *crawlLog) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var err error
	for _, f := range []*os.File{l.text, l.json} {
		if f != nil && !l.closed {
			err = errors.Join(err, f.Sync(), f.Close())
		}
	}
	l.closed = true
	return err
}

// columns returns Heritrix's twelve. Goroutines have no number, so the thread
// is always the same.
func (l Line) columns() string {
	var size, fetch string
	if l.Status > 0 {
		size = strconv.FormatInt(l.Size, 10)
	}
	if !l.Started.IsZero() {
		fetch = fmt.Sprintf("%s%03d+%d", l.Started.Format(stampLayout), l.Started.Nanosecond()/1e6, l.DurationMS)
	}
	column := func(s string) string { return cmp.Or(oneWord(s), "-") }
	return fmt.Sprintf("%s %5d %10s %s %s %s %s #000 %s %s %s %s\n",
		l.Time.Format("2006-01-02T15:04:05.000Z"), l.Status, column(size), column(l.URL), column(l.HopPath), column(l.Via),
		column(l.MIME), column(fetch), column(l.Digest), column(l.Seed), column(strings.Join(l.Annotations, ",")))
}

func loggedURL(raw string) string {
	if u, err := url.Parse(raw); err == nil && u.Host != "" {
		return targetURI(u)
	}
	return raw
}
