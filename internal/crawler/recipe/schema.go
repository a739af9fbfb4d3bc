package recipe

import (
	"cmp"
	"encoding/json"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Schema returns the JSON Schema of a recipe, made from the structs that
// [Parse] fills. It describes each key's usual spelling.
func Schema() []byte {
	defs := definitions{"setting": object{
		"type": "string", "pattern": configPlaceholder.String(), "description": "A value from the config section.",
	}}
	root := defs.keys(reflect.TypeFor[Recipe]())
	root["$schema"], root["$defs"] = "https://json-schema.org/draft/2020-12/schema", defs
	root["title"], root["required"] = "reelin recipe", []string{"start"}
	text, _ := json.MarshalIndent(root, "", "  ") // maps, lists and plain values
	return append(text, '\n')
}

type object = map[string]any

// definitions holds the schemas that are referred to by name.
type definitions map[string]object

func ref(name string) object { return object{"$ref": "#/$defs/" + name} }

func anyOf(choices ...object) object { return object{"anyOf": choices} }

func oneOrMany(entry object) object { return anyOf(entry, object{"type": "array", "items": entry}) }

func mappingOf(value object) object { return object{"type": "object", "additionalProperties": value} }

// plainText admits numbers and truth values, which are taken as written.
func plainText() object { return object{"type": []string{"string", "number", "boolean"}} }

// named defines a schema once, which also lets it contain itself.
func (d definitions) named(name string, describe func() object) object {
	if _, begun := d[name]; !begun {
		d[name] = nil
		d[name] = describe()
	}
	return ref(name)
}

// of follows [decodeValue] and the decode methods, case by case.
func (d definitions) of(t reflect.Type, tag reflect.StructTag) object {
	switch reflect.Zero(t).Interface().(type) {
	case bool:
		return d.named("switch", func() object {
			return anyOf(object{"type": "boolean"}, object{"enum": []string{"yes", "no", "on", "off"}}, ref("setting"))
		})
	case int:
		most, _ := strconv.Atoi(cmp.Or(tag.Get("max"), maxCount))
		return anyOf(object{"type": "integer", "minimum": 0, "maximum": most}, ref("setting"))
	case time.Duration:
		return object{"type": []string{"string", "number"}, "examples": []string{"500ms", "2m"}}
	case Size:
		return object{"type": []string{"string", "number"}, "examples": []string{"20MB", "1GiB"}}
	case *regexp.Regexp, host, charset, proxy, userAgent:
		return plainText()
	case string:
		if choices := strings.Fields(tag.Get("oneof")); len(choices) > 0 {
			return anyOf(object{"enum": choices}, object{"enum": strings.Fields(strings.ToUpper(tag.Get("oneof")))}, ref("setting"))
		}
		return plainText()
	case settings:
		return object{"type": "object"}
	case jsonBody:
		return object{}
	case prefixes:
		return oneOrMany(plainText())
	case pairs, headers:
		return d.named("pairs", func() object { return anyOf(mappingOf(oneOrMany(plainText())), ref("setting")) })
	case request, start:
		return d.named(t.Name(), func() object { return anyOf(object{"type": "string"}, d.keys(t)) })
	case rule:
		return d.named("rule", func() object { return d.keys(t) })
	case Render:
		return d.named("render", func() object { return anyOf(d.of(reflect.TypeFor[bool](), ""), d.keys(t)) })
	case filter:
		return d.named("filter", func() object {
			return anyOf(object{"enum": strings.Fields(plainFilters)}, d.keys(reflect.TypeFor[filterKeys]()))
		})
	case steps:
		return oneOrMany(d.named("step", func() object { return anyOf(object{"type": "string"}, d.keys(reflect.TypeFor[step]())) }))
	case fields:
		return d.named("fields", func() object {
			return mappingOf(anyOf(d.of(reflect.TypeFor[steps](), ""), d.keys(reflect.TypeFor[field]())))
		})
	}
	switch t.Kind() {
	case reflect.Pointer:
		return d.of(t.Elem(), tag)
	case reflect.Slice:
		return oneOrMany(d.of(t.Elem(), tag))
	}
	return d.keys(t)
}

// keys follows [decodeKeys].
func (d definitions) keys(t reflect.Type) object {
	properties := object{}
	for _, k := range keysOf(t) {
		property := d.of(k.Type, k.Tag)
		property["description"] = k.Tag.Get("doc")
		for _, name := range k.names {
			properties[name] = property
		}
	}
	return object{"type": "object", "properties": properties, "additionalProperties": false}
}
