package export

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/reelin-dev/reelin/internal/storage/backend"
)

const journalName = ".reelin-export"

// ErrBusy means that a folder is locked.
var ErrBusy = errors.New("another export is writing there; wait for it to end")

// journal remembers the files that exports wrote, one JSON object a line. A
// file whose size and time are as recorded is ours, and need not be read.
// Losing a line costs only a comparison of contents.
type journal struct {
	dir     string
	file    *os.File
	entries map[string]entry    // by name
	names   map[string][]string // by owner
	lines   int
}

type entry struct {
	Name string `json:"name"`
	// Video is the file's owner: a video's id, or a series' folder and a slash.
	Video    string `json:"video"`
	Version  string `json:"version"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"` // Unix nanoseconds
	// SHA256 is left out where it is the version.
	SHA256  string     `json:"sha256,omitempty"`
	Episode *numbering `json:"episode,omitempty"`
}

func openJournal(dir string) (*journal, error) {
	path := filepath.Join(dir, journalName)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	// Any other error is a network share that has no locks.
	if errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) || isReplaced(file) {
		file.Close()
		return nil, ErrBusy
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

// isReplaced reports whether the export that had the lock has rewritten the journal.
func isReplaced(file *os.File) bool {
	opened, _ := file.Stat()
	named, _ := os.Stat(file.Name())
	return !os.SameFile(opened, named)
}

// close drops the lines that no longer hold, so that the journal does not grow for ever.
func (j *journal) close() error {
	if j.lines == len(j.entries) {
		return j.file.Close()
	}
	return errors.Join(j.rewrite(), j.file.Close())
}

func (j *journal) rewrite() error {
	temp := filepath.Join(j.dir, partName)
	_ = os.Remove(temp) // left by a crash
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	encoder := json.NewEncoder(buffer)
	for _, name := range slices.Sorted(maps.Keys(j.entries)) {
		_ = encoder.Encode(j.entries[name]) // Flush reports it
	}
	if err := errors.Join(buffer.Flush(), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(temp, j.file.Name())
}

func (j *journal) remember(e entry) {
	j.forget(e.Name)
	j.entries[e.Name] = e
	j.names[e.Video] = append(j.names[e.Video], e.Name)
	j.lines++
}

// forget makes a file the user's, if it is still there.
func (j *journal) forget(name string) {
	e, known := j.entries[name]
	if !known {
		return
	}
	delete(j.entries, name)
	j.names[e.Video] = slices.DeleteFunc(slices.Clone(j.names[e.Video]), func(n string) bool { return n == name })
	if len(j.names[e.Video]) == 0 {
		delete(j.names, e.Video)
	}
}

func (j *journal) record(f file) error {
	stat, err := os.Lstat(filepath.Join(j.dir, f.name))
	if err != nil {
		return err
	}
	e := entry{Name: f.name, Video: f.owner, Version: f.version, Size: stat.Size(), Modified: stat.ModTime().UnixNano(), Episode: f.episode}
	if f.sha256 != f.version {
		e.SHA256 = f.sha256
	}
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
	stat, err := os.Lstat(filepath.Join(j.dir, name))
	return err == nil && j.sameSize(name, stat) && stat.ModTime().UnixNano() == j.entries[name].Modified
}

func (j *journal) sameSize(name string, stat fs.FileInfo) bool {
	e, known := j.entries[name]
	return known && stat.Mode().IsRegular() && stat.Size() == e.Size
}

// unchanged is untouched, or else reads the file: copying a folder to another
// disk gives its files new times.
func (j *journal) unchanged(name string) bool {
	if j.untouched(name) {
		return true
	}
	path, e := filepath.Join(j.dir, name), j.entries[name]
	if stat, err := os.Lstat(path); err != nil || !j.sameSize(name, stat) {
		return false
	}
	hash, _, err := backend.HashFile(path)
	return err == nil && hash == cmp.Or(e.SHA256, e.Version)
}

func (j *journal) current(name, version string) bool {
	return j.entries[name].Version == version && j.untouched(name)
}
