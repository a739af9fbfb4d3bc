package replay

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/model"
)

// Diff lists how the items of a rerun differ from the original's, matching them
// by source id. A changed item has an entry for each field that changed.
func Diff(before, after []protocol.Item) []model.CheckChange {
	changes := []model.CheckChange{}
	original := map[string]protocol.Item{}
	for _, item := range before {
		original[item.SourceID] = item
	}
	rerun := map[string]bool{}
	for _, item := range after {
		was, existed := original[item.SourceID]
		switch {
		case rerun[item.SourceID]:
		case existed:
			changes = append(changes, changedFields(was, item)...)
		default:
			changes = append(changes, model.CheckChange{SourceID: item.SourceID, Change: model.ChangeKindAdded, After: item.Title})
		}
		rerun[item.SourceID] = true
	}
	for _, item := range before {
		if !rerun[item.SourceID] {
			changes = append(changes, model.CheckChange{SourceID: item.SourceID, Change: model.ChangeKindRemoved, Before: item.Title})
		}
	}
	return changes
}

func changedFields(before, after protocol.Item) []model.CheckChange {
	was, is := fields(before), fields(after)
	names := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
	slices.Sort(names)
	var changes []model.CheckChange
	for _, name := range slices.Compact(names) {
		if was[name] != is[name] {
			changes = append(changes, model.CheckChange{
				SourceID: after.SourceID, Change: model.ChangeKindChanged, Field: name, Before: was[name], After: is[name],
			})
		}
	}
	return changes
}

// fields returns an item's values by their names in the protocol. It leaves out
// headers, which are secret, and local paths, which differ in every run.
func fields(item protocol.Item) map[string]string {
	item.Headers, item.MediaHeaders, item.ThumbnailHeaders = nil, nil, nil
	item.MediaLocalFile, item.ThumbnailLocalFile = "", ""
	item.Audio, item.Subtitles = nil, nil // an item that has ended no longer has them
	var raw map[string]json.RawMessage
	encoded, _ := json.Marshal(item) // an item always has a JSON form
	_ = json.Unmarshal(encoded, &raw)
	values := map[string]string{}
	for name, value := range raw {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		values[name] = text
	}
	return values
}
