package script

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/storage/scratch"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

//go:embed supervisor.py
var supervisorSource []byte

// workspace is a round's files. All its paths are absolute and resolved.
type workspace struct {
	dir    string // holds all the rest
	output string // outlasts the round, for its media to be imported
	inputs string // holds the files below, and goes with the round

	supervisor, script, job, seen string
	// home serves a script that has none that lasts.
	home string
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
	// An earlier script may have left links here, through which we would write.
	if err := scratch.RemoveAll(inputs); err != nil {
		return workspace{}, err
	}
	return workspace{
		dir:        dir,
		home:       filepath.Join(inputs, "home"),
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
	var job any = protocol.Job{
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
	}
	if version == protocol.V3 {
		v3 := protocol.JobV3{
			Protocol: version, TaskID: spec.RunID, CrawlerID: cmp.Or(spec.CrawlerID, "unsaved"),
			FeedID: spec.Feed, WorkDir: w.output, Config: config,
		}
		v3.Network.ProxyURL = spec.ProxyURL
		job = v3
	}
	text, err := json.MarshalIndent(job, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(w.job, text, 0o600)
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
	taken, err := w.take(strings.TrimPrefix(path, w.dir+string(filepath.Separator)))
	if errors.Is(err, errNotRegular) {
		return "", fmt.Errorf("%q is not a regular file", printed)
	} else if err != nil {
		return "", fmt.Errorf("%q cannot be read: %w", printed, err)
	}
	return taken, nil
}

var errNotRegular = errors.New("not a regular file")

// take gives a file in w.dir a second name, which the script cannot change.
// Under the first, it could still put a link to a file that only we may read.
func (w workspace) take(name string) (string, error) {
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	taken := filepath.Join("taken", rand.Text(), filepath.Base(name))
	if err := root.MkdirAll(filepath.Dir(taken), 0o700); err != nil {
		return "", err
	}
	if root.Link(name, taken) != nil { // not every disk has hard links
		if err := copyWithin(root, name, taken); err != nil {
			return "", err
		}
	}
	if info, err := root.Lstat(taken); err != nil || !info.Mode().IsRegular() {
		return "", errNotRegular
	}
	return filepath.Join(w.dir, taken), nil
}

func copyWithin(root *os.Root, from, to string) error {
	source, err := root.OpenFile(from, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe would block
	if err != nil {
		return err
	}
	defer source.Close()
	if info, err := source.Stat(); err != nil || !info.Mode().IsRegular() {
		return errNotRegular
	}
	copied, err := root.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}
