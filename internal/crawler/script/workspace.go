package script

import (
	"bufio"
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

//go:embed supervisor.py
var supervisorSource []byte

// workspace is a round's files. All its paths are absolute and resolved.
type workspace struct {
	output string // outlasts the round, for its media to be imported
	inputs string // holds the files below, and goes with the round

	supervisor, script, job, seen string
}

func newWorkspace(dir, fileName string) (workspace, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return workspace{}, err
	}
	if err := os.MkdirAll(filepath.Join(dir, "output"), 0o700); err != nil {
		return workspace{}, err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return workspace{}, err
	}
	inputs := filepath.Join(dir, "job")
	return workspace{
		output:     filepath.Join(dir, "output"),
		inputs:     inputs,
		supervisor: filepath.Join(inputs, "supervisor.py"),
		script:     filepath.Join(inputs, "script", scriptName(fileName)),
		job:        filepath.Join(inputs, "job.json"),
		seen:       filepath.Join(inputs, "seen.txt"),
	}, nil
}

// scriptName keeps the name that the author knows from tracebacks.
func scriptName(fileName string) string {
	stem := strings.TrimSuffix(filepath.Base(textfile.Clean(fileName)), ".py")
	if strings.Trim(stem, "./") == "" {
		stem = "crawler"
	}
	return textfile.Cut(stem, 200) + ".py"
}

func (w workspace) writeSources(source []byte, writeSeen func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(w.script), 0o700); err != nil {
		return err
	}
	seen, err := os.OpenFile(w.seen, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if writeSeen != nil {
		buffer := bufio.NewWriter(seen)
		if err = writeSeen(buffer); err == nil {
			err = buffer.Flush()
		}
	}
	return errors.Join(err, seen.Close(),
		os.WriteFile(w.script, source, 0o600),
		os.WriteFile(w.supervisor, supervisorSource, 0o600))
}

func (w workspace) writeJob(spec Spec, version string, limits *protocol.JobLimits) error {
	config := bytes.TrimSpace(spec.Config)
	if len(config) == 0 || string(config) == "null" {
		config = []byte("{}")
	}
	job, err := json.MarshalIndent(protocol.Job{
		Protocol:        version,
		Mode:            "crawl",
		RunID:           spec.RunID,
		CrawlerID:       spec.CrawlerID,
		UniqueTarget:    spec.Target,
		CandidateBudget: spec.Budget,
		TargetNew:       spec.Budget,
		SeenFile:        w.seen,
		OutputDir:       w.output,
		Config:          config,
		Network:         protocol.JobNetwork{ProxyURL: spec.ProxyURL},
		Limits:          limits,
	}, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(w.job, job, 0o600)
}

const fixLocalFile = `Save the file under job["output_dir"], close it, and then print its path.`

// localFile resolves a path that the script printed. Its error completes a
// sentence that starts with the field's name.
func (w workspace) localFile(printed string) (string, error) {
	path := printed
	if !filepath.IsAbs(path) {
		// Not Join, which would take "link/.." out before the link is followed.
		path = w.output + string(filepath.Separator) + path
	}
	path, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%q does not exist", printed)
	} else if err != nil {
		return "", fmt.Errorf("%q cannot be read: %w", printed, err)
	}
	if !strings.HasPrefix(path, w.output+string(filepath.Separator)) {
		return "", fmt.Errorf("%q is not inside output_dir", printed)
	}
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("%q is not a regular file", printed)
	}
	return path, nil
}
