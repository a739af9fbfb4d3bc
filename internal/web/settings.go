package web

import (
	"cmp"
	"strconv"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/model"
)

const bytesInMegabyte = 1_000_000

// group is one part of the form for a crawler's settings.
type group struct {
	Title, Hint string
	Fields      []field
}

// field is the control for one [crawler.Setting].
type field struct {
	Name, Label string
	// Type is number, text, checkbox or select.
	Type        string
	Value       string
	Placeholder string
	Checked     bool
	Options     []crawler.Choice
	// Unit is shown after a number, and Scale is how many of the API's units it holds.
	Unit  string
	Scale int
}

// settingsForm returns the groups that a crawler has a use for.
func settingsForm(c model.Crawler, stores []string) []group {
	var form []group
	for _, g := range crawler.Table() {
		if g.VideosOnly && c.NoVideos || g.Kind != "" && g.Kind != c.Kind {
			continue
		}
		var fields []field
		for _, setting := range g.Settings {
			if hasUseFor(c, setting) {
				fields = append(fields, fieldOf(setting, setting.Get(c.Settings), stores, c.Feeds))
			}
		}
		if len(fields) > 0 {
			form = append(form, group{Title: g.Title, Hint: g.Hint, Fields: fields})
		}
	}
	return form
}

func hasUseFor(c model.Crawler, setting crawler.Setting) bool {
	if c.Kind == model.CrawlerKindFolder {
		return setting.Phase == crawler.PhaseImport || setting.Phase == crawler.PhaseTarget
	}
	return setting.Type != crawler.TypeFeed || len(c.Feeds) > 0
}

func fieldOf(s crawler.Setting, value any, stores []string, feeds []model.Feed) field {
	f := field{Name: s.Name, Label: s.Label, Type: "number", Unit: s.Unit, Placeholder: cmp.Or(s.Default, "Not set")}
	text, _ := value.(string)
	switch s.Type {
	case crawler.TypeCount:
	case crawler.TypeSeconds, crawler.TypeLength:
		f.Unit = "s"
	case crawler.TypeRate:
		f.Unit = "a second"
	case crawler.TypeSize:
		f.Unit, f.Scale = "MB", bytesInMegabyte
	case crawler.TypeSwitch:
		f.Type, f.Checked = "checkbox", value == true || value == nil && s.Default == "true"
	case crawler.TypeChoice:
		f.Type, f.Value, f.Options = "select", cmp.Or(text, s.Default), s.Choices
	case crawler.TypeStore:
		f.Type, f.Value, f.Options = "select", text, []crawler.Choice{{Label: "Default"}}
		for _, name := range stores {
			f.Options = append(f.Options, crawler.Choice{Value: name, Label: name})
		}
	case crawler.TypeFeed:
		f.Type, f.Value, f.Options = "select", text, []crawler.Choice{{Label: "Default"}}
		for _, feed := range feeds {
			f.Options = append(f.Options, crawler.Choice{Value: feed.ID, Label: feed.Label})
			if feed.Default {
				f.Options[0].Label = "Default: " + feed.Label
			}
		}
	default:
		f.Type, f.Value = "text", text
	}
	if number, ok := value.(float64); ok && number != 0 {
		f.Value = strconv.FormatFloat(number/float64(cmp.Or(f.Scale, 1)), 'f', -1, 64)
	}
	return f
}
