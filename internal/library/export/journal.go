package export

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

const journalName = ".reelin-export"

// journal remembers the files that exports wrote, one JSON object a line. A
// file whose size and time are as recorded is ours, and need not be read.
// Losing a line costs only a comparison of contents.
type journal struct {
	dir     string
	file    *os.File
	entries map[string]entry    // by name
	names   map[string][]string // by video
}

type entry struct {
	Name     string `json:"name"`
	Video    string `json:"video"`
	Version  string `json:"version"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"` // Unix nanoseconds
}

func openJournal(dir string) (*journal, error) {
	file, err := os.OpenFile(filepath.Join(dir, journalName), os.O_RDWR|os.O_CREATE|os.O_APPEND|syscall.O_NOFOLLOW, 0o644)
	if err != nil {
		return nil, err
	}
	// Any other error is a network share that has no locks.
	if errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		file.Close()
		return nil, errors.New("another export is writing there; wait for it to end")
	}
	j := &journal{dir: dir, file: file, entries: map[string]entry{}, names: map[string][]string{}}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		var e entry
		if json.Unmarshal(line, &e) == nil && filepath.IsLocal(e.Name) {
			j.remember(e)
		}
		if errors.Is(err, io.EOF) {
			return j, nil
		} else if err != nil {
			file.Close()
			return nil, err
		}
	}
}

func (j *journal) close() error { return j.file.Close() }

func (j *journal) remember(e entry) {
	j.entries[e.Name] = e
	if !slices.Contains(j.names[e.Video], e.Name) {
		j.names[e.Video] = append(j.names[e.Video], e.Name)
	}
}

func (j *journal) record(f file) error {
	stat, err := os.Lstat(filepath.Join(j.dir, f.name))
	if err != nil {
		return err
	}
	e := entry{Name: f.name, Video: f.video, Version: f.version, Size: stat.Size(), Modified: stat.ModTime().UnixNano()}
	j.remember(e)
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	// The newline goes first, to end a line that a crash cut short.
	_, err = j.file.Write(append([]byte("\n"), line...))
	return err
}

// untouched reports whether a file is still as an export left it.
func (j *journal) untouched(name string) bool {
	e, known := j.entries[name]
	stat, err := os.Lstat(filepath.Join(j.dir, name))
	return known && err == nil && stat.Mode().IsRegular() && stat.Size() == e.Size && stat.ModTime().UnixNano() == e.Modified
}

func (j *journal) current(name, version string) bool {
	return j.entries[name].Version == version && j.untouched(name)
}
