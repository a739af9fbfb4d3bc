package protocol

import (
	"reflect"
	"strings"
	"time"
)

// Metadata describes a video, whatever its file. It travels whole from the item
// to the library, which stores it as JSON, and on to the API, which knows its
// fields by their JSON names.
type Metadata struct {
	Title       string     `json:"title"`
	DetailURL   string     `json:"detail_url,omitempty"`
	Author      string     `json:"author,omitempty"`
	Tags        []string   `json:"tags,omitempty"`
	Category    string     `json:"category,omitempty"`
	Description string     `json:"description,omitempty"`
	PublishedAt *time.Time `json:"published_at,omitempty"`
	Quality     string     `json:"quality,omitempty"`
}

// MetadataFields returns the JSON names of the fields of [Metadata], in order.
func MetadataFields() []string {
	var names []string
	for field := range reflect.TypeFor[Metadata]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
}
