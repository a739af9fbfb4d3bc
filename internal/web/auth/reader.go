package auth

import (
	"context"
	"reflect"
	"slices"

	"github.com/reelin-dev/reelin/internal/model"
)

// The read-only token sees the library, and how work stands. It sees no text
// that may quote a crawler, a site or a store. So a text field of the API's
// types is emptied for it unless it is listed here. Numbers, times and
// enumerations always pass.
var (
	// readableTypes pass whole. What a crawl puts in them is masked by value.
	readableTypes = []reflect.Type{
		reflect.TypeFor[model.Video](),
		reflect.TypeFor[model.Playback](),
		reflect.TypeFor[model.Copy](),
		reflect.TypeFor[model.JobPair](),
		reflect.TypeFor[model.TrashEntry](),
		reflect.TypeFor[model.Status](),
		reflect.TypeFor[model.Settings](),
		reflect.TypeFor[model.Schedule](),
		reflect.TypeFor[model.Health](),
		reflect.TypeFor[model.Feed](),
	}
	// readableFields pass in every type.
	readableFields = []string{
		"ID", "RunID", "CrawlerID", "VideoID", "WorkflowID", "SourceID", "NextCursor",
		"Name", "Title", "DetailURL", "Reason", "Protocol", "FileName", "Type", "To", "Role", "Paths", "Warning",
	}
)

var modelPackage = reflect.TypeFor[model.Run]().PkgPath()

// Visible returns a copy of value with only what the request's role may see.
// Every answer and page passes through it.
func Visible(ctx context.Context, value any) any {
	if value == nil || RoleOf(ctx) == Admin {
		return value
	}
	return readable(reflect.ValueOf(value), false).Interface()
}

// readable copies v. private says that v is in a field that is not listed.
func readable(v reflect.Value, private bool) reflect.Value {
	t := v.Type()
	out := reflect.New(t).Elem()
	out.Set(v)
	switch kind := t.Kind(); {
	case v.IsZero(), slices.Contains(readableTypes, t):
	case private && isText(t):
		if kind == reflect.Slice {
			return reflect.MakeSlice(t, 0, 0)
		}
		out.SetZero()
	case kind == reflect.Interface:
		out.Set(readable(v.Elem(), private))
	case kind == reflect.Pointer:
		out.Set(reflect.New(t.Elem()))
		out.Elem().Set(readable(v.Elem(), private))
	case kind == reflect.Slice:
		out.Set(reflect.MakeSlice(t, v.Len(), v.Len()))
		for i := range v.Len() {
			out.Index(i).Set(readable(v.Index(i), private))
		}
	case kind == reflect.Map:
		out.Set(reflect.MakeMap(t))
		for key, element := range v.Seq2() {
			out.SetMapIndex(key, readable(element, private))
		}
	case kind == reflect.Struct:
		for field, value := range out.Fields() {
			if field.IsExported() {
				unlisted := t.PkgPath() == modelPackage && !slices.Contains(readableFields, field.Name)
				value.Set(readable(value, unlisted))
			}
		}
	}
	return out
}

// isText reports whether t holds free text, as opposed to an enumeration.
func isText(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		return t.Elem().Kind() == reflect.Uint8 || isText(t.Elem())
	}
	return t == reflect.TypeFor[string]()
}
