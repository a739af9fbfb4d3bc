package protocol

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// object is a JSON object with its keys in lower case and its nulls left out.
type object map[string]json.RawMessage

func asObject(raw json.RawMessage) (object, bool) {
	var printed object
	if json.Unmarshal(raw, &printed) != nil || printed == nil {
		return nil, false
	}
	o := make(object, len(printed))
	// Sorted, so that "title" wins over "Title" every time.
	for _, key := range slices.Sorted(maps.Keys(printed)) {
		if value := printed[key]; string(value) != "null" {
			o[strings.ToLower(key)] = value
		}
	}
	return o, true
}

// decodeObjects reads the objects on one line. There can be several, because
// Python's print writes the newline apart and another thread may get between.
func decodeObjects(line []byte) ([]object, error) {
	decoder := json.NewDecoder(bytes.NewReader(standardJSON(bytes.TrimPrefix(line, []byte("\uFEFF")))))
	var objects []object
	for {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, errors.New("is not JSON")
		}
		o, ok := asObject(raw)
		if !ok {
			return nil, errors.New("is not a JSON object")
		}
		objects = append(objects, o)
	}
}

// standardJSON turns Python's NaN and infinities into null, and escapes the
// control characters that JSON put together by hand leaves in its strings.
func standardJSON(in []byte) []byte {
	out := make([]byte, 0, len(in))
	inString := false
	for i := 0; i < len(in); i++ {
		c := in[i]
		switch {
		case c == '"':
			inString = !inString
		case inString && c == '\\' && i+1 < len(in):
			out = append(out, c)
			i++
			c = in[i]
		case inString && c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
			continue
		case !inString:
			if n := nonFinite(in[i:]); n > 0 {
				out = append(out, "null"...)
				i += n - 1
				continue
			}
		}
		out = append(out, c)
	}
	return out
}

func nonFinite(text []byte) (length int) {
	for _, word := range [...]string{"NaN", "Infinity", "-Infinity"} {
		if len(text) >= len(word) && string(text[:len(word)]) == word {
			return len(word)
		}
	}
	return 0
}

// flatten lifts the fields that older scripts nest under "item", "media" and
// "thumbnail". A field that is already in its place wins.
func (o object) flatten() object {
	flat := maps.Clone(o)
	lift := func(name string, value json.RawMessage) {
		if have := flat[name]; value != nil && (have == nil || string(have) == `""`) {
			flat[name] = value
		}
	}
	inner, _ := asObject(o["item"])
	for name, value := range inner {
		lift(name, value)
	}
	for _, part := range []string{"media", "thumbnail"} {
		if raw := flat[part]; len(raw) > 0 && raw[0] == '"' {
			lift(part+"_url", raw)
		} else if nested, ok := asObject(raw); ok {
			for _, name := range []string{"url", "local_file", "headers"} {
				lift(part+"_"+name, nested[name])
			}
		}
	}
	return flat
}

func (o object) hasAny(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return o[name] != nil })
}
