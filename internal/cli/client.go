package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/gen/apigen"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/stack"
)

// pageSize is the most rows that the API gives at once.
const pageSize = 1000

// client is the generated API client over a stack.Link. Its methods return an
// error for every answer but a success. It is not safe for concurrent use.
type client struct {
	*apigen.Client
	link *stack.Link
}

// connect reaches a node of at least the given level, starting one if need be.
// The caller closes the client.
func (p *program) connect(ctx context.Context, level stack.Level) (*client, error) {
	slow := time.AfterFunc(time.Second, func() {
		if p.stderr.IsTerminal() {
			p.notef("Opening the library in %s", p.cfg.Data)
		}
	})
	link, err := stack.Connect(ctx, p.cfg, level, p.log)
	slow.Stop()
	if err != nil {
		return nil, err
	}
	c := &client{link: link}
	c.Client = &apigen.Client{Server: link.URL + "/api/v1/", Client: c}
	return c, nil
}

func (c *client) Close() { c.link.Close() }

// Do sends the generated client's requests.
func (c *client) Do(req *http.Request) (*http.Response, error) {
	req.Header.Set("Authorization", "Bearer "+c.link.Token)
	resp, err := c.link.HTTP.Do(req)
	switch {
	case err != nil && req.Context().Err() != nil:
		return nil, req.Context().Err()
	case err != nil:
		return nil, unreachableError{c.describe(), cmp.Or(errors.Unwrap(err), err)}
	case resp.StatusCode >= http.StatusMultipleChoices:
		defer resp.Body.Close()
		return nil, readProblem(resp)
	}
	return resp, nil
}

func (c *client) describe() string {
	if c.link.Local {
		return "the process that holds the data folder"
	}
	return "the server at " + httpx.Redact(c.link.URL)
}

// absolute resolves a link that the server gave relative to itself.
func (c *client) absolute(link string) string {
	if strings.HasPrefix(link, "/") {
		return c.link.BaseURL() + link
	}
	return link
}

// unreachableError means that a request got no answer, or only part of one.
type unreachableError struct {
	server string
	cause  error
}

func (e unreachableError) Error() string {
	return fmt.Sprintf("no answer from %s: %v", e.server, e.cause)
}

func (e unreachableError) Unwrap() error { return e.cause }

// problemError is the API's refusal of a request.
type problemError struct{ model.Problem }

func (e problemError) Error() string { return e.Detail }

func readProblem(resp *http.Response) error {
	var e problemError
	err := json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&e.Problem)
	e.Status = resp.StatusCode
	if err != nil || e.Detail == "" {
		e.Detail = fmt.Sprintf("%s answered %s, and not as reelin would; check --server", httpx.Redact(resp.Request.URL.String()), resp.Status)
		return e
	}
	switch e.Status {
	case http.StatusUnauthorized:
		e.Detail = "the server refused the token; pass the one that `reelin serve` printed as --token or REELIN_TOKEN"
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return usageError{e}
	}
	return e
}

// refusal returns the API's problem if err is one with this status.
func refusal(err error, status int) (model.Problem, bool) {
	e, ok := errors.AsType[problemError](err)
	return e.Problem, ok && e.Status == status
}

// decode reads the JSON answer of a call: decode[model.Run](api.GetRun(ctx, id)).
func decode[T any](resp *http.Response, err error) (T, error) {
	var v T
	if err != nil {
		return v, err
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(resp.Body).Decode(&v); err != nil {
		return v, fmt.Errorf("read the answer of %s: %w", httpx.Redact(resp.Request.URL.String()), err)
	}
	return v, nil
}

// readBody reads the answer of a call as text.
func readBody(resp *http.Response, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		return "", fmt.Errorf("read the answer of %s: %w", httpx.Redact(resp.Request.URL.String()), err)
	}
	return string(text), nil
}

// done finishes a call that has no answer.
func done(resp *http.Response, err error) error {
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

// collect gathers a paged list, never nil: all of it, or limit rows if that is
// above zero. page returns the rows at a cursor, and the next cursor.
func collect[T any](limit int, page func(cursor *string, size *int) ([]T, *string, error)) ([]T, error) {
	all := []T{}
	var cursor *string
	for {
		size := pageSize
		if limit > 0 {
			size = min(size, limit-len(all))
		}
		rows, next, err := page(cursor, &size)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
		enough := limit > 0 && len(all) >= limit
		if enough || optional.Value(next) == "" {
			return all, nil
		}
		cursor = next
	}
}

// ask is the body of a command that gets one result from the API and prints
// it. It lets go of the node first, so that a pager holds up no other command.
func ask[T any](ctx context.Context, p *program, level stack.Level, get func(*client) (T, error), human func(io.Writer, T)) error {
	api, err := p.connect(ctx, level)
	if err != nil {
		return err
	}
	result, err := get(api)
	api.Close()
	if err != nil {
		return err
	}
	return p.print(result, func(w io.Writer) { human(w, result) })
}

// list is ask for rows, which --json puts in an object under name. With no
// rows, a person gets the hint on stderr and nothing on stdout.
func list[T any](ctx context.Context, p *program, name, hint string, get func(*client) ([]T, error), human func(io.Writer, []T)) error {
	return ask(ctx, p, stack.Read, func(api *client) (map[string][]T, error) {
		rows, err := get(api)
		return map[string][]T{name: append([]T{}, rows...)}, err
	}, func(w io.Writer, result map[string][]T) {
		if len(result[name]) == 0 {
			p.notef("%s", hint)
			return
		}
		human(w, result[name])
	})
}

// eachID is changeEach with no hint.
func (p *program) eachID(ctx context.Context, level stack.Level, verb string, ids []string, apply func(api *client, id string) error) error {
	return p.changeEach(ctx, level, ids, idChange{verb: verb, apply: apply})
}

// idChange is what a command does to each id that it is given.
type idChange struct {
	// verb is printed before each id that was changed, and names their list in JSON.
	verb  string
	apply func(api *client, id string) error
	// hint, if set, returns a last line for stderr about the ids that were changed.
	hint func(api *client, changed []string) string
}

// changeEach applies a change to every id, going on past those that are
// refused, and prints the ones that it changed.
func (p *program) changeEach(ctx context.Context, level stack.Level, ids []string, change idChange) error {
	var failures []error
	var hint string
	err := ask(ctx, p, level, func(api *client) (map[string][]string, error) {
		changed := []string{}
		for _, id := range ids {
			err := change.apply(api, id)
			if err == nil {
				changed = append(changed, id)
				continue
			}
			failures = append(failures, err)
			if _, refused := errors.AsType[problemError](err); !refused {
				break
			}
		}
		if change.hint != nil && len(changed) > 0 {
			hint = change.hint(api, changed)
		}
		return map[string][]string{change.verb: changed}, nil
	}, func(w io.Writer, result map[string][]string) {
		for _, id := range result[change.verb] {
			fmt.Fprintln(w, change.verb, term.Clean(id))
		}
	})
	if hint != "" {
		p.notef("%s", hint)
	}
	return errors.Join(append(failures, err)...)
}
