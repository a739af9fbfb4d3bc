package recipe

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/spider"
)

const maxStartRequests = 100_000

// A request is a template, written as a URL or as these keys.
type request struct {
	URL     string   `key:"url" doc:"Where the request goes."`
	Method  string   `key:"method" oneof:"get post put patch head" doc:"Default: POST if there is a body, else GET."`
	Params  pairs    `key:"params" doc:"Parameters to add to the query."`
	Form    pairs    `key:"form" doc:"The fields of a form to post."`
	JSON    jsonBody `key:"json" doc:"A JSON body, as YAML or as text."`
	Body    string   `key:"body" doc:"Any other body."`
	Headers headers  `key:"headers" doc:"Headers for this request."`

	at *node
}

type jsonBody string

func (b *jsonBody) decode(n *node) error {
	if *b = jsonBody(n.text); n.shape != scalar {
		*b = jsonBody(n.json())
	}
	if !json.Valid([]byte(fieldPlaceholder.ReplaceAllString(string(*b), "0"))) {
		return errors.New(`this is not JSON; write it like '{"page": ${page}}'`)
	}
	return nil
}

func (r *request) decode(n *node) error { return r.decodeInto(n, r) }

// decodeInto reads the keys of whole, which is r or holds it.
func (r *request) decodeInto(n *node, whole any) error {
	if r.at = n; n.shape == scalar {
		r.URL = strings.TrimSpace(n.text)
		return nil
	}
	if err := decodeKeys(n, whole); err != nil {
		return err
	}
	if r.Form != nil && r.JSON != "" || r.Body != "" && (r.Form != nil || r.JSON != "") {
		return errors.New("a request has one body: keep one of form, json and body")
	}
	return nil
}

// check makes sure that the request can be made of values with these names.
func (r *request) check(names []string) error { return r.at.blame(checkTemplate(r.templates(), names)) }

func (r *request) uses(name string) bool { return strings.Contains(r.templates(), "${"+name+"}") }

func (r *request) templates() string {
	return fmt.Sprintln(r.URL, r.JSON, r.Body, r.Params, r.Form, r.Headers)
}

// with returns the request for some values, each escaped for its place.
func (r *request) with(values map[string]any) spider.Request {
	req := spider.Request{URL: fill(r.URL, values, inURL), Header: http.Header{}}
	if r.Params != nil {
		req.URL, _, _ = strings.Cut(req.URL, "#")
		separator := "?"
		if strings.Contains(req.URL, "?") {
			separator = "&"
		}
		req.URL += separator + r.Params.encode(values)
	}
	switch {
	case r.Form != nil:
		req.Body = []byte(r.Form.encode(values))
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	case r.JSON != "":
		req.Body = []byte(fill(string(r.JSON), values, inJSON))
		req.Header.Set("Content-Type", "application/json")
	case r.Body != "":
		req.Body = []byte(fill(r.Body, values, verbatim))
	}
	if req.Method = strings.ToUpper(r.Method); req.Method == "" && req.Body != nil {
		req.Method = http.MethodPost
	}
	for name, templates := range r.Headers {
		req.Header.Del(name)
		for _, template := range templates {
			req.Header.Add(name, fill(template, values, inHeader))
		}
	}
	return req
}

func (p pairs) encode(values map[string]any) string {
	encoded := make([]string, len(p))
	for i, pair := range p {
		encoded[i] = url.QueryEscape(pair[0]) + "=" + url.QueryEscape(fill(pair[1], values, verbatim))
	}
	return strings.Join(encoded, "&")
}

// inURL leaves alone a value that the URL begins with, which is a URL itself.
func inURL(before, value string) string {
	switch {
	case before == "":
		return value
	case strings.Contains(before, "?"):
		return url.QueryEscape(value)
	}
	return strings.ReplaceAll(url.PathEscape(value), "%2F", "/")
}

// withoutEscapes leaves only the quotes that open and close JSON's strings.
var withoutEscapes = strings.NewReplacer(`\\`, "", `\"`, "")

// inJSON escapes a value within a string. Elsewhere a number stays a number,
// and what is not JSON becomes a string.
func inJSON(before, value string) string {
	quoted := quote(value)
	switch quotes := strings.Count(withoutEscapes.Replace(before), `"`); {
	case quotes%2 == 1:
		return quoted[1 : len(quoted)-1]
	case json.Valid([]byte(value)):
		return value
	}
	return quoted
}

func inHeader(_, value string) string { return strings.Join(strings.Fields(value), " ") }

// A start is a request to begin with, or a numbered series of them.
type start struct {
	request
	Pages *pages `key:"pages" doc:"Repeat the request with ${page} counting up."`
}

type pages struct {
	From *int `key:"from" doc:"The first number. Default: 1."`
	To   *int `key:"to" doc:"The last number. Default: go on until a page yields nothing."`
	Step int  `key:"step" doc:"What is added each time. Default: 1."`
}

func (s *start) decode(n *node) error {
	if err := s.decodeInto(n, s); err != nil {
		return err
	}
	var names []string
	if s.Pages != nil {
		names = []string{"page"}
		s.Pages.From, s.Pages.Step = cmp.Or(s.Pages.From, new(1)), cmp.Or(s.Pages.Step, 1)
	}
	if err := s.check(names); err != nil {
		return err
	}
	first, second := s.page(1), s.page(2)
	switch _, err := httpx.Resolve("", first.URL); {
	case err != nil:
		return fmt.Errorf("the start URL %w; write it like https://example.org/", err)
	case s.count() < 1:
		return errors.New("pages ends before it begins; raise \"to\"")
	case s.Pages != nil && first.URL == second.URL && slices.Equal(first.Body, second.Body):
		return errors.New("every page would be the same; put ${page} in the URL, the params or the body")
	}
	return nil
}

func (s *start) openEnded() bool { return s.Pages != nil && s.Pages.To == nil }

// count returns how many requests are known beforehand.
func (s *start) count() int {
	if s.Pages == nil || s.openEnded() {
		return 1
	}
	return (*s.Pages.To - *s.Pages.From + s.Pages.Step) / s.Pages.Step
}

// page returns the request that is ith in the series, from 0.
func (s *start) page(i int) spider.Request {
	if s.Pages == nil {
		return s.with(nil)
	}
	return s.with(map[string]any{"page": strconv.Itoa(*s.Pages.From + i*s.Pages.Step)})
}
