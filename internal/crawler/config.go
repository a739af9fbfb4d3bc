package crawler

import (
	"bytes"
	"encoding/json"
	"slices"
	"unicode/utf8"

	"github.com/reelin-dev/reelin/internal/problem"
)

// MaxConfigBytes is the size limit of a crawler's config.
const MaxConfigBytes = 1 << 20

// A config is a JSON object. Its script gets it with the order and the numbers
// as they were written, which a map would not keep.
type config []configEntry

type configEntry struct {
	key   string
	value json.RawMessage
}

// changeConfig replaces a config with whole, then removes some keys and sets
// others. whole and set may be nil. The result is nil if no key is left.
func changeConfig(stored json.RawMessage, whole, set *json.RawMessage, remove []string) (json.RawMessage, error) {
	if whole != nil {
		stored = *whole
	}
	c, err := parseConfig("secrets.config", stored)
	if err != nil {
		return nil, err
	}
	for _, key := range remove {
		if c.index(key) < 0 {
			return nil, problem.Invalid("secrets.remove_config", "the config has no key %.80q", key)
		}
	}
	c = slices.DeleteFunc(c, func(entry configEntry) bool { return slices.Contains(remove, entry.key) })
	if set != nil {
		changes, err := parseConfig("secrets.set_config", *set)
		if err != nil {
			return nil, err
		}
		c = slices.Concat(c, changes).withoutRepeats()
	}
	text := c.json()
	if len(text) > MaxConfigBytes {
		return nil, problem.Invalid("secrets.config", "the config is larger than the limit of 1 MiB")
	}
	return text, nil
}

// parseConfig reads an object, or nothing. Its error blames the named field.
func parseConfig(field string, text json.RawMessage) (config, error) {
	if len(text) == 0 {
		return nil, nil
	}
	notObject := problem.Invalid(field, `the config must be a JSON object, such as {"pages": 3}`)
	var compact bytes.Buffer
	if json.Compact(&compact, text) != nil || !utf8.Valid(text) {
		return nil, notObject
	}
	decoder := json.NewDecoder(&compact)
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil, notObject
	}
	var c config
	for decoder.More() {
		token, _ := decoder.Token() // Compact has found the text valid
		var entry configEntry
		entry.key, _ = token.(string)
		if decoder.Decode(&entry.value) != nil {
			return nil, notObject
		}
		c = append(c, entry)
	}
	return c.withoutRepeats(), nil
}

func (c config) index(key string) int {
	return slices.IndexFunc(c, func(entry configEntry) bool { return entry.key == key })
}

// withoutRepeats gives each key its first place and its last value, as Python does.
func (c config) withoutRepeats() config {
	var unique config
	places := map[string]int{}
	for _, entry := range c {
		if i, repeated := places[entry.key]; repeated {
			unique[i] = entry
			continue
		}
		places[entry.key] = len(unique)
		unique = append(unique, entry)
	}
	return unique
}

func (c config) json() json.RawMessage {
	if len(c) == 0 {
		return nil
	}
	members := make([][]byte, len(c))
	for i, entry := range c {
		key, _ := json.Marshal(entry.key) // a string always has a JSON form
		members[i] = slices.Concat(key, []byte(":"), entry.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}
