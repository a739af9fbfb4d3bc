package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/labstack/echo/v4"

	"github.com/reelin-dev/reelin/internal/config"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const (
	// maxJSONBytes has room for the largest cookie file, script or batch of ids.
	maxJSONBytes = 16 << 20
	operationKey = "operation"
)

var unknownProperty = regexp.MustCompile(`^property "(.*)" is unsupported$`)

// route has its path as Echo writes it.
type route struct{ method, path string }

type routes map[route]*openapi3.Operation

func routesOf(spec *openapi3.T) routes {
	all := routes{}
	for path, item := range spec.Paths.Map() {
		for method, operation := range item.Operations() {
			all[route{method, prefix + strings.NewReplacer("{", ":", "}", "").Replace(path)}] = operation
		}
	}
	return all
}

// validate checks a request's parameters against the specification. Its body
// is checked when the handler binds it.
func (operations routes) validate(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		operation := operations[route{strings.Replace(r.Method, http.MethodHead, http.MethodGet, 1), c.Path()}]
		if operation == nil {
			return next(c)
		}
		c.Set(operationKey, operation)
		if !mayCall(r, operation) {
			return echo.NewHTTPError(http.StatusForbidden, needsFullToken)
		}

		// Forms and templates leave "cursor=" where they have no cursor.
		query := r.URL.Query()
		maps.DeleteFunc(query, func(_ string, values []string) bool { return len(values) == 1 && values[0] == "" })
		r.URL.RawQuery = query.Encode()

		if err := refuseUnknown(operation, query); err != nil {
			return err
		}

		input := &openapi3filter.RequestValidationInput{Request: r, QueryParams: query, PathParams: map[string]string{}}
		for _, name := range c.ParamNames() {
			// Echo leaves a parameter escaped unless its escapes are the usual ones.
			unescaped, _ := url.PathUnescape(c.Param(name))
			input.PathParams[name] = cmp.Or(unescaped, c.Param(name))
		}
		for _, ref := range operation.Parameters {
			name := ref.Value.Name
			if text := input.PathParams[name] + query.Get(name) + r.Header.Get(name); text != textfile.Clean(text) {
				return problem.Invalid(name, "%s must be UTF-8 text without U+0000", name)
			}
			if len(query[name]) > 1 && !ref.Value.Schema.Value.Type.Is(openapi3.TypeArray) {
				return problem.Invalid(name, "%s is given more than once", name)
			}
			if err := openapi3filter.ValidateParameter(r.Context(), input, ref.Value); err != nil {
				return problem.Invalid(name, "%s: %s", name, reasonOf(err))
			}
		}
		return next(c)
	}
}

// refuseUnknown keeps a misspelt filter from being taken for none. Players and
// caches add parameters of their own to a file's address, so files are exempt.
func refuseUnknown(operation *openapi3.Operation, query url.Values) error {
	if success := operation.Responses.Status(http.StatusOK); success != nil && success.Value.Content["application/json"] == nil {
		return nil
	}
	var known []string
	for _, ref := range operation.Parameters {
		if ref.Value.In == openapi3.ParameterInQuery {
			known = append(known, ref.Value.Name)
		}
	}
	for name := range query {
		if !slices.Contains(known, name) {
			name = textfile.Cut(textfile.Clean(name), 100)
			return problem.Invalid(name, "there is no parameter %q%s", name, config.Suggest(name, known))
		}
	}
	return nil
}

func reasonOf(err error) string {
	if schema, ok := errors.AsType[*openapi3.SchemaError](err); ok {
		return schema.Reason
	}
	if request, ok := errors.AsType[*openapi3filter.RequestError](err); ok && request.Err != nil {
		return request.Err.Error()
	}
	return err.Error()
}

// bind reads a JSON body that must fit the operation's schema. It goes by the
// content, not its declared type, and no error repeats a value, which may be a secret.
func bind[T any](c echo.Context) (value T, err error) {
	if err := limitBody(c, maxJSONBytes); err != nil {
		return value, err
	}
	body, err := io.ReadAll(c.Request().Body)
	if err != nil {
		return value, cutShort(err)
	}
	if body, err = textfile.Decode(body); err != nil {
		return value, problem.Invalid("body", "the body is not text: %v", err)
	}
	if len(bytes.TrimSpace(body)) == 0 {
		body = []byte("{}")
	}
	var document any
	if err := json.Unmarshal(body, &document); err != nil {
		return value, problem.Invalid("body", "the body is not JSON: %v", err)
	}
	schema := c.Get(operationKey).(*openapi3.Operation).RequestBody.Value.Content.Get("application/json").Schema.Value
	if err := schema.VisitJSON(withoutNulls(document)); err != nil {
		return value, invalidField(err)
	}
	err = json.Unmarshal(body, &value)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// The schema has passed, and it takes 1e30 and 5.0 for integers.
		return value, problem.Invalid(mistyped.Field, "%s must be a whole number of at most 18 digits, with no point or exponent", mistyped.Field)
	} else if err != nil {
		return value, problem.Invalid("body", "the body cannot be read: %v", err)
	}
	return value, nil
}

// withoutNulls treats a field that is null as absent.
func withoutNulls(document any) any {
	if object, ok := document.(map[string]any); ok {
		maps.DeleteFunc(object, func(_ string, value any) bool { return withoutNulls(value) == nil })
	}
	return document
}

func invalidField(err error) error {
	var path []string
	if schema, ok := errors.AsType[*openapi3.SchemaError](err); ok {
		path = schema.JSONPointer()
	}
	reason := reasonOf(err)
	if unknown := unknownProperty.FindStringSubmatch(reason); unknown != nil {
		path, reason = append(path, textfile.Cut(unknown[1], 100)), "there is no such field"
	}
	field := cmp.Or(strings.Join(path, "."), "body")
	return problem.Invalid(field, "%s: %s", field, reason)
}
