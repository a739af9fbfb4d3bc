package stack

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// What this package keeps in a data folder.
const (
	lockName      = "lock"
	holderName    = "node.json"
	tokenName     = "token"
	readTokenName = "read-token"
	postgresName  = "postgres"
)

// folder is the path of a data folder.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// holder is what the process that has the lock tells other commands. It holds
// secrets, so only the folder's owner can read it.
type holder struct {
	PID         int    `json:"pid"`
	Level       Level  `json:"level"`
	Resident    bool   `json:"resident"` // stays until it is told to stop
	Address     string `json:"address"`
	BaseURL     string `json:"base_url"` // where browsers reach it
	Token       string `json:"token"`
	DatabaseURL string `json:"database_url"`
	Temporal    string `json:"temporal_address"` // empty if embedded
}

// tryLock makes the folder if need be and returns its lock, or nil if another
// process has it.
func (f folder) tryLock() (*flock.Flock, error) {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, f.unusable(err)
	}
	lock := flock.New(f.path(lockName), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	if locked, err := lock.TryLock(); err != nil {
		return nil, f.unusable(err)
	} else if !locked {
		return nil, nil
	}
	f.withdraw() // what a killed holder left
	if err := f.refuseRoot(); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return lock, nil
}

// refuseRoot keeps `sudo reelin` from leaving files in another user's library
// that the user could then not change.
func (f folder) refuseRoot() error {
	info, err := os.Stat(f.path(lockName))
	if err != nil {
		return f.unusable(err)
	}
	if owner := info.Sys().(*syscall.Stat_t).Uid; os.Geteuid() == 0 && owner != 0 {
		return fmt.Errorf("the data folder %s belongs to another user: run the command with `sudo -u '#%d'`", f, owner)
	}
	return nil
}

func (f folder) unusable(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno // the path is in our sentence already
	}
	return fmt.Errorf("cannot use %s as the data folder (%w): choose a folder that you can write to with --data", f, err)
}

func (f folder) announce(h holder) error {
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	return f.writeSecret(holderName, text)
}

func (f folder) withdraw() { _ = os.Remove(f.path(holderName)) }

// holder returns the announcement, if the holder has got as far as making one.
func (f folder) holder() (h holder, ok bool) {
	text, err := os.ReadFile(f.path(holderName))
	return h, err == nil && json.Unmarshal(text, &h) == nil
}

// token returns setting if there is one, and else the token in the named file,
// which is generated the first time.
func (f folder) token(name, setting string) (string, error) {
	if setting != "" {
		return setting, nil
	}
	text, err := readText(f.path(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("read %s: %w; delete it to get a new token", f.path(name), err)
	}
	token := strings.TrimSpace(string(text))
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must hold one word of ASCII: mend it, or delete it to get a new token", f.path(name))
	}
	if token != "" {
		return token, nil
	}
	token = rand.Text()
	return token, f.writeSecret(name, []byte(token+"\n"))
}

func (f folder) writeSecret(name string, text []byte) error {
	err := renameio.WriteFile(f.path(name), text, 0o600, renameio.WithStaticPermissions(0o600), renameio.WithTempDir(string(f)))
	if err != nil {
		return f.unusable(err)
	}
	return nil
}
