package web

import (
	"cmp"
	"strconv"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
)

// group is one part of the form for a crawler's settings.
type group struct {
	Title, Hint string
	Fields      []field
}

// field is the control for one of [model.Settings], by its JSON name.
type field struct {
	Name, Label string
	// Type is number, text, checkbox or select.
	Type        string
	Value       string
	Placeholder string
	Checked     bool
	Options     []option
	// Unit is shown after a number, and Scale is how many of the API's units it holds.
	Unit  string
	Scale int
}

func settingsForm(c model.Crawler, stores []string) []group {
	s := c.Settings
	storeOptions := []option{{"", "Default"}}
	for _, name := range stores {
		storeOptions = append(storeOptions, option{name, name})
	}
	storage := []field{
		dropdown("archive", "Web archive", s.Archive, option{"off", "None"}, option{"pages", "Pages"}, option{"all", "Pages and media"}),
		dropdown("store", "Store", s.Store, storeOptions...),
	}
	downloads := group{"Downloads", "These limits add to the server's own.", []field{
		number("connections", "Connections to a host", s.Connections, "", "Default"),
		number("requests_per_second", "Requests to a host", s.RequestsPerSecond, "a second", "Default"),
		text("user_agent", "User agent", s.UserAgent, "Default"),
		{Name: "virus_scan", Label: "Scan with clamd", Type: "checkbox", Checked: optional.Value(s.VirusScan)},
	}}
	ofKind := group{"Python", "An interpreter or a virtual environment on the server.", []field{
		text("python", "Python", s.Python, "python3"),
		number("idle_timeout_seconds", "Longest silence", s.IdleTimeoutSeconds, "s", "Default"),
	}}
	if c.Kind == model.CrawlerKindRecipe {
		ofKind = group{"Steering", "Files on the server that a run watches as it goes.", []field{
			text("seeds_file", "Start URLs", s.SeedsFile, "None"),
			text("scope_file", "Scope rules", s.ScopeFile, "None"),
		}}
	}
	if c.NoVideos {
		return []group{{"Each run", "A run goes on until the recipe's scope or quota ends it.", storage}, downloads, ofKind}
	}
	return []group{
		{"Each run", "A run asks the crawler for more, round after round, until it has its target.", append([]field{
			number("unique_target", "Target", s.UniqueTarget, "videos", strconv.Itoa(crawler.DefaultTarget)),
			number("max_rounds", "Most rounds", s.MaxRounds, "", strconv.Itoa(crawler.DefaultMaxRounds)),
		}, storage...)},
		{"Filters", "Videos outside these limits are not imported.", []field{
			number("min_duration_seconds", "Shortest", s.MinDurationSeconds, "s", "Any"),
			number("max_duration_seconds", "Longest", s.MaxDurationSeconds, "s", "Any"),
			megabytes("min_size_bytes", "Smallest", s.MinSizeBytes, "Any"),
			megabytes("max_size_bytes", "Largest", s.MaxSizeBytes, "Any"),
			number("max_height", "Tallest stream", s.MaxHeight, "px", "Any"),
		}},
		{"Copies", "The same file is never stored twice.", []field{
			dropdown("duplicates", "Of two copies", s.Duplicates, option{"first", "Keep the first"}, option{"better", "Keep the better"}),
			{Name: "perceptual", Label: "Match re-encoded copies", Type: "checkbox", Checked: s.Perceptual == nil || *s.Perceptual},
		}},
		{"Retention", "The oldest videos past a limit are deleted. Pinned ones stay.", []field{
			number("keep_videos", "Most videos", s.KeepVideos, "", "No limit"),
			megabytes("keep_size_bytes", "Most space", s.KeepSizeBytes, "No limit"),
			number("keep_days", "Keep for", s.KeepDays, "days", "No limit"),
		}},
		downloads,
		ofKind,
	}
}

func text(name, label string, value *string, placeholder string) field {
	return field{Name: name, Label: label, Type: "text", Value: optional.Value(value), Placeholder: placeholder}
}

func number[N int | float64](name, label string, value *N, unit, placeholder string) field {
	f := field{Name: name, Label: label, Type: "number", Unit: unit, Placeholder: placeholder}
	if n := optional.Value(value); n != 0 {
		f.Value = strconv.FormatFloat(float64(n), 'f', -1, 64)
	}
	return f
}

func megabytes(name, label string, bytes *int64, placeholder string) field {
	const scale = 1_000_000
	f := number(name, label, new(float64(optional.Value(bytes))/scale), "MB", placeholder)
	f.Scale = scale
	return f
}

// dropdown takes the first option for the default.
func dropdown[S ~string](name, label string, value *S, options ...option) field {
	return field{Name: name, Label: label, Type: "select", Value: cmp.Or(string(optional.Value(value)), options[0].Value), Options: options}
}
