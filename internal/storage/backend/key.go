package backend

import (
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const (
	maxKeyBytes = 255
	// tempDir holds unfinished uploads.
	tempDir = "_tmp"
)

// ErrInvalidKey means that a key is not made of lower-case letters, digits and
// "._-" between slashes, or has a part that starts or ends with a dot.
var ErrInvalidKey = errors.New("invalid key")

// keyPart allows only what means the same on every file system and in a URL.
var keyPart = regexp.MustCompile(`^[a-z0-9_-]([a-z0-9._-]*[a-z0-9_-])?$`)

// Key returns the key of a file with the given hash and extension, such as
// "9f/9f86…08.mp4". The first part spreads files over 256 folders.
func Key(sha256hex, ext string) string {
	key := fmt.Sprintf("%.2s/%s", sha256hex, sha256hex)
	if ext = strings.TrimPrefix(ext, "."); ext != "" {
		key += "." + ext
	}
	return key
}

// Temporary reports whether a listed key is an upload that is still running or
// was abandoned.
func Temporary(key string) bool { return strings.HasPrefix(key, tempDir+"/") }

func tempKey() string { return tempDir + "/" + strings.ToLower(rand.Text()) }

func checkKey(key string) error {
	for part := range strings.SplitSeq(key, "/") {
		if len(key) > maxKeyBytes || !keyPart.MatchString(part) {
			return fmt.Errorf("%w %.300q", ErrInvalidKey, key)
		}
	}
	return nil
}

var hashKey = regexp.MustCompile(`^([0-9a-f]{2})/([0-9a-f]{64})(\.[^/]+)?$`)

// Managed reports whether a listed key came from [Key] or is [Temporary]. A
// store may share its folder with the user's own files, so a clean-up must
// leave every other key alone.
func Managed(key string) bool {
	parts := hashKey.FindStringSubmatch(key)
	return Temporary(key) || parts != nil && strings.HasPrefix(parts[2], parts[1])
}
