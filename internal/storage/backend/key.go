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

// tempName matches what tempKey returns, and the keys of S3's unfinished uploads.
var tempName = regexp.MustCompile(`^` + tempDir + `/([a-z2-7]{26}|[0-9a-f]{64})$`)

// Temporary reports whether a listed key is named like an unfinished upload.
func Temporary(key string) bool { return tempName.MatchString(key) }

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

// Managed reports whether a listed key is named as [Key] names files, or is
// [Temporary]. That does not tell which library wrote the file, but every other
// key is the user's own.
func Managed(key string) bool {
	parts := hashKey.FindStringSubmatch(key)
	return Temporary(key) || parts != nil && strings.HasPrefix(parts[2], parts[1])
}
