package library

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/text/searchterm"
)

// Tags lists the tags that hold the given text, commonest first.
func (l *Library) Tags(ctx context.Context, text string, req page.Request) (model.NameList, error) {
	rows, err := l.q.CountTags(ctx)
	if err != nil {
		return model.NameList{}, fmt.Errorf("count the videos of each tag: %w", err)
	}
	spellings := make([]model.Name, len(rows))
	for i, row := range rows {
		spellings[i] = model.Name(row)
	}
	return listNames(spellings, text, req)
}

// Authors is [Library.Tags] for authors.
func (l *Library) Authors(ctx context.Context, text string, req page.Request) (model.NameList, error) {
	rows, err := l.q.CountAuthors(ctx)
	if err != nil {
		return model.NameList{}, fmt.Errorf("count the videos of each author: %w", err)
	}
	spellings := make([]model.Name, len(rows))
	for i, row := range rows {
		spellings[i] = model.Name(row)
	}
	return listNames(spellings, text, req)
}

// listNames joins the spellings that a filter takes for one name, under the commonest.
func listNames(spellings []model.Name, text string, req page.Request) (model.NameList, error) {
	after, err := page.Key[*model.Name](req, nil)
	if err != nil {
		return model.NameList{}, err
	}
	text = searchterm.Fold(tidy(text))
	slices.SortFunc(spellings, commonestFirst)
	joined := map[string]model.Name{}
	for _, spelling := range spellings {
		if key := searchterm.Fold(spelling.Name); strings.Contains(key, text) {
			joined[key] = model.Name{Name: cmp.Or(joined[key].Name, spelling.Name), Videos: joined[key].Videos + spelling.Videos}
		}
	}
	names := slices.AppendSeq([]model.Name{}, maps.Values(joined))
	names = slices.DeleteFunc(names, func(name model.Name) bool { return after != nil && commonestFirst(name, *after) <= 0 })
	slices.SortFunc(names, commonestFirst)
	names, next := page.Cut(req, names, func(name model.Name) model.Name { return name })
	return model.NameList{Names: names, NextCursor: next}, nil
}

func commonestFirst(a, b model.Name) int {
	return cmp.Or(b.Videos-a.Videos, strings.Compare(a.Name, b.Name))
}
