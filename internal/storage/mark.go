package storage

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// MarkKey is the file in a store that says who uses the store.
const MarkKey = "reelin-store.json"

// maxMarkBytes is room for a thousand libraries.
const maxMarkBytes = 64 << 10

// errBadMark means that the file at MarkKey is no mark.
var errBadMark = errors.New("its mark " + MarkKey + " is damaged")

// mark is the content of MarkKey. The zero mark stands for none.
type mark struct {
	Store string `json:"store"`
	// Libraries has the serial that each library last wrote, by the library's id.
	Libraries map[string]int64 `json:"libraries"`
}

func (m mark) exists() bool { return m.Store != "" }

// hasOther reports whether a library other than this one has marked the store.
func (m mark) hasOther(libraryID string) bool {
	for id := range m.Libraries {
		if id != libraryID {
			return true
		}
	}
	return false
}

func readMark(ctx context.Context, name string, s backend.Store) (mark, error) {
	r, err := s.Open(ctx, MarkKey)
	if errors.Is(err, fs.ErrNotExist) {
		return mark{}, nil
	} else if err != nil {
		return mark{}, asOutage(ctx, name, err)
	}
	defer r.Close()
	text, err := io.ReadAll(io.LimitReader(r, maxMarkBytes))
	if errors.Is(err, fs.ErrNotExist) {
		return mark{}, nil
	} else if err != nil {
		return mark{}, asOutage(ctx, name, err)
	}
	var m mark
	if json.Unmarshal(text, &m) != nil || !m.exists() || m.Libraries == nil {
		return mark{}, fault.NewOutage("store %q is unavailable: %w; `reelin storage adopt %[1]s` writes a new one", name, errBadMark)
	}
	return m, nil
}

func writeMark(ctx context.Context, name string, s backend.Store, m mark) error {
	text, err := json.Marshal(m)
	if err != nil {
		return fmt.Errorf("encode the mark of store %q: %w", name, err)
	}
	text = append(text, '\n')
	sum := sha256.Sum256(text)
	upload := backend.NewUpload(MarkKey, int64(len(text)), hex.EncodeToString(sum[:]))
	if err := s.Put(ctx, upload, bytes.NewReader(text)); err != nil {
		return asOutage(ctx, name, err)
	}
	return nil
}

// asOutage types a failure to use the mark, without which no file can be written.
func asOutage(ctx context.Context, name string, err error) error {
	if ctx.Err() != nil || fault.IsOutage(err) {
		return err
	}
	// Not wrapped: the type of one file's failure would mislead.
	return fault.NewOutage("store %q is unavailable: its mark cannot be used: %s", name, err.Error())
}
