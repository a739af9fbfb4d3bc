package protocol

import "time"

// Metadata describes a video, whatever its file. It travels whole from the item
// to the library and on to the API, which knows its fields by their JSON names.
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

// Describe returns the item's metadata.
func (i Item) Describe() Metadata {
	return Metadata{
		Title: i.Title, DetailURL: i.DetailURL, Author: i.Author, Tags: i.Tags,
		Category: i.Category, Description: i.Description, PublishedAt: i.PublishedAt, Quality: i.Quality,
	}
}

// ItemOf returns an item that has no file.
func ItemOf(sourceID string, m Metadata) Item {
	return Item{
		SourceID: sourceID, Title: m.Title, DetailURL: m.DetailURL, Author: m.Author, Tags: m.Tags,
		Category: m.Category, Description: m.Description, PublishedAt: m.PublishedAt, Quality: m.Quality,
	}
}
