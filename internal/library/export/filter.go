package export

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/model"
)

// Conditions returns what a filter sets, in JSON, by the API's names.
func Conditions(filter model.VideoFilter) map[string]json.RawMessage {
	var conditions map[string]json.RawMessage
	text, _ := json.Marshal(filter) // it holds only text, numbers and switches
	_ = json.Unmarshal(text, &conditions)
	maps.DeleteFunc(conditions, func(_ string, value json.RawMessage) bool { return string(value) == `""` })
	return conditions
}

// DescribeFilter returns a filter in words, or "" if every video passes it.
func DescribeFilter(filter model.VideoFilter) string {
	conditions := Conditions(filter)
	var words []string
	for _, name := range slices.Sorted(maps.Keys(conditions)) {
		value := string(conditions[name])
		_ = json.Unmarshal(conditions[name], &value) // only text has quotes to lose
		if name == "q" {
			name = "search"
		}
		words = append(words, strings.ReplaceAll(strings.TrimSuffix(name, "_id"), "_", " ")+": "+value)
	}
	return strings.Join(words, ", ")
}
