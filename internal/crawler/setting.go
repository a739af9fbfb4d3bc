package crawler

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/reelin-dev/reelin/internal/model"
)

// Group is some settings that are shown together.
type Group struct {
	Title, Hint string
	// Kind, if set, is the only kind of crawler that has a use for them.
	Kind model.CrawlerKind
	// VideosOnly says that a recipe which looks for no videos has no use for them.
	VideosOnly bool
	Settings   []Setting
}

// Setting is one row of [Table].
type Setting struct {
	// Name is its JSON name, in [Settings] and in the API.
	Name string
	// Flag is its name on the command line, and Label in the pages. A switch may
	// be one value of another's flag, as "target all" is.
	Flag, Label string
	// Help is a phrase for the flag and the docs. A word in backquotes names the argument.
	Help  string
	Phase Phase
	Type  Type
	// Max is the largest number or the longest text. Zero means no limit.
	Max int
	// Unit is what a [TypeCount] counts.
	Unit string
	// Choices are those of a [TypeChoice].
	Choices []Choice
	// Default says what zero or empty stands for, where that is not "none".
	Default string
	// NotAbove names the setting that is the upper end of this one's range.
	NotAbove string
	// Check, if set, refuses a text that is not empty.
	Check func(string) error
}

// Choice is one value of a setting, and its name in the pages.
type Choice struct{ Value, Label string }

// Phase is the part of the work that a setting bears on. A command has the flags
// of the phases that it does.
type Phase int

// The phases, and the commands that have their flags besides `crawler add`.
const (
	PhaseTarget Phase = iota + 1 // none: crawl has flags of these names for one run
	PhaseCrawl                   // crawl
	PhaseScript                  // crawl, check
	PhaseFetch                   // crawl, check, video add
	PhaseImport                  // crawl, video add, video import
)

// Type says how a setting is written on the command line and in the pages.
type Type int

// The types, with the Go type of each one's field.
const (
	TypeCount   Type = iota + 1 // int
	TypeSeconds                 // int, written as a duration
	TypeSize                    // int64 of bytes
	TypeLength                  // float64 of seconds
	TypeRate                    // float64 a second
	TypeSwitch                  // bool, or *bool if it is on by default
	TypeText                    // string
	TypeFile                    // string, the path of a file that the worker reads
	TypeStore                   // string, the name of a store
	TypeFeed                    // string, the id of one of the crawler's feeds
	TypeChoice                  // string, one of Choices
)

// AllSettings returns the rows of [Table], without their groups.
func AllSettings() []Setting {
	var all []Setting
	for _, group := range Table() {
		all = append(all, group.Settings...)
	}
	return all
}

// Description is Help with the choices and the default.
func (s Setting) Description() string {
	text := s.Help
	if len(s.Choices) > 0 {
		values := s.ChoiceValues()
		last := len(values) - 1
		text += ": " + strings.Join(values[:last], ", ") + " or " + values[last]
	}
	if s.Default != "" && s.Type != TypeSwitch {
		text += " (default " + s.Default + ")"
	}
	return text
}

// ChoiceValues returns the values of Choices.
func (s Setting) ChoiceValues() []string {
	values := make([]string, len(s.Choices))
	for i, choice := range s.Choices {
		values[i] = choice.Value
	}
	return values
}

// Get returns the setting's value as a float64, a bool or a string, or nil if
// it is absent.
func (s Setting) Get(from model.Settings) any {
	value := apiField(&from, s.Name).Elem()
	switch {
	case !value.IsValid():
		return nil
	case value.CanInt():
		return float64(value.Int())
	case value.Kind() == reflect.String:
		return value.String()
	}
	return value.Interface()
}

// Set gives the setting a value of its [Type].
func (s Setting) Set(in *model.Settings, value any) {
	field := apiField(in, s.Name)
	field.Set(reflect.New(field.Type().Elem()))
	field.Elem().Set(reflect.ValueOf(value).Convert(field.Type().Elem()))
}

// apiField returns the field with a JSON name. Each is a pointer.
func apiField(in *model.Settings, name string) reflect.Value {
	for field, value := range reflect.ValueOf(in).Elem().Fields() {
		if tagged, _, _ := strings.Cut(field.Tag.Get("json"), ","); tagged == name {
			return value
		}
	}
	panic(fmt.Sprintf("the setting %s is in crawler.Table and not in openapi.yaml", name))
}

// Exceeds returns the setting that this one must not be above, and whether it is.
func (s Setting) Exceeds(in model.Settings) (upper Setting, exceeds bool) {
	for _, upper := range AllSettings() {
		if upper.Name == s.NotAbove {
			least, _ := s.Get(in).(float64)
			most, _ := upper.Get(in).(float64)
			return upper, most > 0 && least > most
		}
	}
	return Setting{}, false
}

// check refuses what the API's schema cannot.
func (s Setting) check(in model.Settings) error {
	if upper, exceeds := s.Exceeds(in); exceeds {
		return fmt.Errorf("it is above %q, so nothing would pass", upper.Label)
	}
	text, _ := s.Get(in).(string)
	if strings.ContainsRune(text, 0) {
		return errors.New("it holds the character U+0000")
	}
	if text != "" && s.Check != nil {
		return s.Check(text)
	}
	return nil
}
