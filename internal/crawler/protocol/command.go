package protocol

import (
	"encoding/json"
	"maps"
	"time"
)

// JobV3 is the file that a crawler.v3 script is given with --job.
type JobV3 struct {
	Protocol  string          `json:"protocol"`
	TaskID    string          `json:"task_id"`
	CrawlerID string          `json:"crawler_id"`
	FeedID    string          `json:"feed_id"`
	WorkDir   string          `json:"work_dir"`
	Config    json.RawMessage `json:"config"`
	Network   struct {
		ProxyURL string `json:"proxy_url,omitempty"`
	} `json:"network"`
}

// PageLimit is how many candidates a script is asked for at a time.
const PageLimit = 50

// Command is what a crawler.v3 script is told to do. Scripts may refuse one that
// has a key which the protocol does not give it.
type Command struct {
	Type string
	// Answer is the type of the answer, unless that is an error.
	Answer string
	fields map[string]any
}

// Discover asks for the page at a cursor, or with "" for the first.
func Discover(cursor string) Command {
	fields := map[string]any{"cursor": nil, "limit": PageLimit}
	if cursor != "" {
		fields["cursor"] = cursor
	}
	return Command{Type: "discover", Answer: "page", fields: fields}
}

// Resolve asks for the item of a candidate from [Answer.Page]. It fails for one
// that the script had got wrong, as an invalid item.
func Resolve(c Candidate) (Command, error) {
	if err, invalid := c.Locator.(error); invalid {
		return Command{}, err
	}
	return Command{Type: "resolve", Answer: "item", fields: map[string]any{"candidate": c.Locator}}, nil
}

// Stop asks the script to exit.
func Stop(exhausted bool) Command {
	reason := "target_reached"
	if exhausted {
		reason = "source_exhausted"
	}
	return Command{Type: "stop", Answer: "stopped", fields: map[string]any{"reason": reason}}
}

// Line returns the command as the script reads it.
func (c Command) Line(requestID string, deadline time.Time) ([]byte, error) {
	fields := map[string]any{"type": c.Type, "request_id": requestID, "deadline_at": deadline.UTC().Format(time.RFC3339)}
	maps.Copy(fields, c.fields)
	line, err := json.Marshal(fields)
	return append(line, '\n'), err
}
