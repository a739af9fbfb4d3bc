package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/goccy/go-yaml"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/identity"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/text/textfile"
	"github.com/reelin-dev/reelin/internal/text/yamlfile"
)

// SavedFoldersFile is the file name of a crawler that was saved from an import.
const SavedFoldersFile = "folders.yaml"

const (
	// checkedFiles is how many files a dry run shows unless told otherwise.
	checkedFiles       = 10
	maxFolderNameBytes = 200
)

// SavedFolders is the text of a crawler that scans folders. As a crawler it has a
// schedule and a health, and does not bring back what the user has deleted.
type SavedFolders struct {
	Name    string   `yaml:"name,omitempty"`
	Folders []string `yaml:"folders"`
	Copy    bool     `yaml:"copy"`
}

var (
	_ Crawler = folderSource{}

	foldersKey = regexp.MustCompile(`(?m)^folders *:`)
)

// Text returns s as YAML.
func (s SavedFolders) Text() ([]byte, error) {
	// Quoted, a path may hold anything.
	quote := yaml.CustomMarshaler(func(text string) ([]byte, error) { return []byte(strconv.Quote(text)), nil })
	return yaml.MarshalWithOptions(s, quote, yaml.IndentSequence(true))
}

// ParseSavedFolders reads and checks such a text.
func ParseSavedFolders(text []byte) (saved SavedFolders, err error) {
	if text, err = textfile.Decode(text); err != nil {
		return saved, err
	}
	body, err := yamlfile.Parse(string(text))
	if err != nil {
		return saved, err
	}
	if body != nil {
		if err := yaml.NodeToValue(body, &saved, yaml.DisallowUnknownField()); err != nil {
			return saved, fmt.Errorf("a list of folders has name, folders and copy: %s", yaml.FormatError(err, false, false))
		}
	}
	if len(saved.Folders) == 0 {
		return saved, errors.New("folders lists no folder")
	}
	for i, path := range saved.Folders {
		if !filepath.IsAbs(path) || path != textfile.Clean(path) {
			return saved, fmt.Errorf("%q is not an absolute path", path)
		}
		saved.Folders[i] = filepath.Clean(path)
	}
	saved.Name = textfile.Cut(textfile.Clean(cmp.Or(saved.Name, filepath.Base(saved.Folders[0]))), maxFolderNameBytes)
	return saved, nil
}

func (folderSource) Recognizes(fileName string, text []byte) bool {
	return isYAMLWith(foldersKey, fileName, text)
}

func (s folderSource) Inspect(fileName string, text []byte) (Definition, error) {
	saved, err := ParseSavedFolders(text)
	return Definition{Kind: s.Kind(), Name: saved.Name, FileName: cmp.Or(fileName, SavedFoldersFile), Source: textfile.Normalize(text)}, err
}

func (folderSource) Fit(d Definition, settings *crawler.Settings, _ crawler.Secrets) error {
	saved, err := ParseSavedFolders(d.Source)
	if err != nil {
		return problem.Invalid("source", "%v", err)
	}
	if settings.KeepVideos > 0 || settings.KeepSizeBytes > 0 || settings.KeepDays > 0 {
		return problem.Invalid("settings", "folders have no retention, since the next scan would bring back what it took out")
	}
	settings.NoVideos, settings.CopyFiles = false, saved.Copy
	settings.All = settings.All || settings.UniqueTarget == 0
	return nil
}

// Check lists the first files, as their sidecars describe them.
func (folderSource) Check(ctx context.Context, _ Checker, t trial) (model.CheckReport, error) {
	report := model.CheckReport{Ok: true, Name: t.Name, Items: []model.CheckItem{}, Problems: []model.CheckProblem{}, Log: []string{}}
	saved, err := ParseSavedFolders(t.Source)
	if err != nil {
		return report, problem.Invalid("source", "%v", err)
	}
	note := func(severity model.Severity, message, fix string) {
		report.Problems = append(report.Problems, model.CheckProblem{Severity: severity, Message: textfile.Clean(message), Fix: fix})
		report.Ok = report.Ok && severity != model.SeverityError
	}
	unreadable := func(err error) {
		note(model.SeverityError, err.Error(), "Check the path, that its disk is mounted, and that reelin may read it.")
	}
	w := walker{warn: unreadable, visit: func(f foundFile) error {
		info, err := os.Stat(f.path)
		if err != nil {
			unreadable(err)
			return nil
		}
		item := describe(f)
		for _, warning := range item.Own.Warnings {
			note(model.SeverityWarning, warning, "Mend or remove it. The video is imported either way.")
		}
		report.Items = append(report.Items, model.CheckItem{Title: item.Title, MediaURL: textfile.Clean(f.path), Ok: true, SizeBytes: info.Size()})
		if len(report.Items) >= cmp.Or(t.Items, checkedFiles) {
			return errFound
		}
		return nil
	}}
	if err := w.walk(ctx, saved.Folders); !errors.Is(err, errFound) {
		return report, err
	}
	return report, nil
}

func (folderSource) Replay(context.Context, Checker, trial, *identity.Namer, protocol.Sink) (protocol.Outcome, error) {
	return protocol.Outcome{}, problem.Conflict("a scan of folders makes no requests, so there is nothing to replay")
}
