package protocol

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// Limits of crawler.v3.
const (
	maxNameBytes    = 512 // a key, an id, a feed's id or label
	maxLocatorBytes = 16 << 10
	// maxCandidateBytes leaves room for a key and an id that are escaped throughout.
	maxCandidateBytes = 2 * maxLocatorBytes
)

// Answer is one object that a crawler.v3 script has printed.
type Answer struct {
	// Type is in lower case. Either may be empty.
	Type, RequestID string
	fields          object
}

// ReadAnswers reads a line of a crawler.v3 script's standard output.
func ReadAnswers(line []byte) ([]Answer, error) {
	objects, err := decodeObjects(line)
	if err != nil {
		return nil, fmt.Errorf("it %w: %s", err, excerpt(string(bytes.TrimSpace(line))))
	}
	answers := make([]Answer, len(objects))
	for i, o := range objects {
		kind, _ := cleanText(o["type"])
		id, _ := cleanText(o["request_id"])
		answers[i] = Answer{Type: strings.ToLower(kind), RequestID: id, fields: o}
	}
	return answers, nil
}

// Page reads a "page", and returns its next cursor, or "" after the last page.
func (a Answer) Page() (page Page, cursor string, notices []Notice, err error) {
	var printed []json.RawMessage
	if raw := a.fields["items"]; raw != nil && json.Unmarshal(raw, &printed) != nil {
		return Page{}, "", nil, errors.New(`"items" is not a list`)
	}
	if cursor, err = scalar(a.fields["next_cursor"]); err != nil {
		return Page{}, "", nil, fmt.Errorf(`"next_cursor" %w`, err)
	}
	if len(printed) > PageLimit {
		notices = append(notices, Notice{
			Problem: fmt.Sprintf("a page has %d candidates, and its limit was %d", len(printed), PageLimit), Breach: true,
			Fix: `Give at most command["limit"] candidates, and a next_cursor that leads to the rest.`,
		})
	}
	for _, raw := range printed {
		c, err := readCandidate(raw)
		if err != nil {
			c.Locator = fault.New(fault.InvalidItem, "the candidate's %w", err)
		}
		page.Candidates = append(page.Candidates, c)
	}
	page.Last = cursor == ""
	return page, cursor, notices, nil
}

// readCandidate returns a candidate that has a key, also with an error.
func readCandidate(raw json.RawMessage) (Candidate, error) {
	const fix = `A candidate is {"discovery_key": "…", "source_id": "…", "locator": {…}}: the first two of at most 512 bytes with no control character, and the last of at most 16 KiB.`
	c := Candidate{Key: "invalid-" + digest(string(raw)), Locator: raw}
	fields, _ := asObject(raw)
	key, err := readName(fields["discovery_key"])
	if err == nil && key == "" {
		err = checkName(key)
	}
	if err != nil {
		return c, &FieldError{Field: "discovery_key", Problem: err.Error(), Fix: fix}
	}
	c.Key = key
	if c.SourceID, err = readName(fields["source_id"]); err != nil {
		return c, &FieldError{Field: "source_id", Problem: err.Error(), Fix: fix}
	}
	var locator bytes.Buffer
	_ = json.Compact(&locator, fields["locator"]) // it is valid or absent
	if locator.Len() > maxLocatorBytes || len(raw)-len(fields["locator"]) > maxCandidateBytes {
		return c, &FieldError{Field: "locator", Problem: fmt.Sprintf("is larger than %d KiB", maxLocatorBytes>>10), Fix: fix}
	}
	// These are reelin's addition. The item has them again, so its reader does the warning.
	r := itemReader{fields: fields}
	c.Title, c.PublishedAt, c.DurationSeconds = r.text("title", maxTextBytes), r.date(), r.duration()
	return c, nil
}

// readName reads a key or an id in its stored form, or "" if there is none.
func readName(raw json.RawMessage) (string, error) {
	printed, err := scalar(raw)
	if err != nil || strings.TrimSpace(printed) == "" {
		return "", err
	}
	if err := checkName(printed); err != nil {
		return "", err
	}
	name, _, err := printedID(raw)
	return name, err
}

// checkName returns an error that completes a sentence about the name.
func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("is missing or empty")
	case len(name) > maxNameBytes:
		return fmt.Errorf("is longer than %d bytes", maxNameBytes)
	case strings.ContainsFunc(name, unicode.IsControl):
		return errors.New("holds a line break or a control character")
	}
	return nil
}

// Item reads an "item" that answers for c. Its error is a [fault.InvalidItem],
// and the item then holds what could be read.
func (a Answer) Item(c Candidate) (Item, []Notice, error) {
	const fix = `Repeat the candidate's "discovery_key", and give the site's own id as "source_id": the candidate's, if that has one.`
	r := itemReader{fields: a.fields.flatten()}
	// The protocol has links only.
	delete(r.fields, "media_local_file")
	delete(r.fields, "thumbnail_local_file")
	if r.fields["media_url"] == nil {
		r.fail("media", "has no url", `Give "media": {"type": "url", "url": "…"}, with the link to the video file or playlist.`)
	}
	key, _ := readName(r.fields["discovery_key"])
	id, err := readName(r.fields["source_id"])
	switch {
	case err != nil:
		r.fail("source_id", err.Error(), fix)
	case key != "" && key != c.Key:
		// It may be another candidate's video.
		r.fail("discovery_key", fmt.Sprintf("is %q, but the candidate's was %q", excerpt(key), excerpt(c.Key)), fix)
		id = ""
	case key == "" || id == "":
		r.notices = append(r.notices, Notice{Problem: "an item lacks its discovery_key or its source_id", Fix: fix, Breach: true})
	case c.SourceID != "" && id != c.SourceID:
		r.warn(fix, "the item of %q has the source_id %q, which is ignored", excerpt(c.SourceID), excerpt(id))
	}
	item := r.read()
	item.SourceID, item.GuessedID, item.NoReferer = id, false, true
	if r.err != nil {
		return item, r.notices, fault.New(fault.InvalidItem, "%w", r.err)
	}
	return item, r.notices, nil
}

// errorReasons has the reason for each code of an "error". Any other is a [fault.SourceError].
var errorReasons = map[string]fault.Reason{
	"not_found": fault.NotFound, "auth_required": fault.SignInNeeded, "rate_limited": fault.RateLimited,
}

// Failure reads an "error" that answers a command, as a [Listing] would return
// it. clean is applied to its message.
func (a Answer) Failure(command Command, clean func(string) string) error {
	word := func(field string) string {
		text, _ := cleanText(a.fields[field])
		return text
	}
	code := strings.ToLower(word("code"))
	reason := cmp.Or(errorReasons[code], fault.SourceError)
	message := "the script reports " + cmp.Or(code, "an error")
	if said := word("message"); said != "" {
		message += ": " + said
	}
	message = textfile.Cut(clean(message), maxTextBytes)

	ofItem := command.Type == "resolve" && !strings.EqualFold(word("scope"), "source")
	var failure error = &Halt{Ending: GaveUp, Reason: reason, Message: message}
	if ofItem && reason != fault.SignInNeeded && reason != fault.RateLimited {
		failure = fault.New(reason, "%s", message)
	}
	retryable := string(a.fields["retryable"]) == "true"
	if reason == fault.RateLimited || retryable && reason == fault.SourceError {
		return &Again{After: retryAfter(word("retry_after_seconds")), Err: failure}
	}
	return failure
}

func retryAfter(printed string) time.Duration {
	seconds, err := strconv.ParseFloat(printed, 64)
	if err != nil || !(seconds > 0) {
		return 0
	}
	// Anything past the longest wait is as good as any other, and must not overflow.
	return time.Duration(min(seconds, 2*longestWait.Seconds()) * float64(time.Second))
}
