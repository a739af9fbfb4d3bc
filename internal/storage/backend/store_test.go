package backend

import (
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fault"
)

func TestBadConfigNamesTheFieldAndNoSecret(t *testing.T) {
	t.Parallel()
	for want, cfg := range map[string]Config{
		"use local, s3 or webdav":   {Type: "ftp"},
		"needs a path":              {Type: "local"},
		`bucket ""`:                 {Type: "s3"},
		"must be set together":      {Type: "s3", Bucket: "videos", SecretKey: "hunter2"},
		"must name only the server": {Type: "S3", Bucket: "videos", Endpoint: "me:hunter2@127.0.0.1"},
		"endpoint must be an http":  {Type: "s3", Bucket: "videos", Endpoint: "s3://videos"},
		"url must be an http":       {Type: "webdav", URL: "https://me:hunter2%zz@127.0.0.1/"},
	} {
		_, err := NewSet(map[string]Config{"spare": cfg})
		require.ErrorContains(t, err, want)
		assert.Contains(t, err.Error(), `store "spare"`)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestUnknownStoreListsTheKnownOnes(t *testing.T) {
	t.Parallel()
	set, err := NewSet(map[string]Config{"b": {Type: "local", Path: "b"}, "a": {Type: "local", Path: "a"}})
	require.NoError(t, err)
	_, err = set.Get("c")
	require.ErrorIs(t, err, ErrUnknown)
	assert.True(t, fault.Is(err, fault.StoreError))
	assert.Contains(t, err.Error(), "a, b")
}

func TestDiskErrorsAreTyped(t *testing.T) {
	t.Parallel()
	l := &local{reporter: reporter{name: "disk"}}
	writing := func(errno syscall.Errno) error {
		return l.fail(t.Context(), "storing", "key", &fs.PathError{Op: "write", Path: "key", Err: errno})
	}
	assert.True(t, fault.Is(writing(syscall.EFBIG), fault.TooLarge))
	for _, errno := range []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS, syscall.EACCES, syscall.ENOENT} {
		assert.True(t, fault.IsOutage(writing(errno)), errno)
		assert.NotErrorIs(t, writing(errno), fs.ErrNotExist)
	}
}

func TestLocalStoreLinksAndServesPlainFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, err := newLocal("local", filepath.Join(dir, "library"))
	require.NoError(t, err)
	path := filepath.Join(dir, "video")
	require.NoError(t, os.WriteFile(path, []byte("video"), 0o600))
	hash, size, err := HashFile(path)
	require.NoError(t, err)
	key := Key(hash, ".mp4")
	require.NoError(t, PutFile(t.Context(), s, NewUpload(key, size, hash), path))

	stored, ok := LocalPath(s, key)
	require.True(t, ok)
	assert.Equal(t, filepath.Join(dir, "library", hash[:2], hash+".mp4"), stored)
	r, err := s.Open(t.Context(), key)
	require.NoError(t, err)
	defer r.Close()
	require.IsType(t, &os.File{}, r)
	a, err := r.(*os.File).Stat()
	require.NoError(t, err)
	b, err := os.Stat(path)
	require.NoError(t, err)
	assert.True(t, os.SameFile(a, b))
}

func TestForeignFilesAreNotManaged(t *testing.T) {
	t.Parallel()
	const hash = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
	for _, key := range []string{Key(hash, "mp4"), Key(hash, "preview.mp4"), Key(hash, ""), tempKey()} {
		assert.True(t, Managed(key), key)
	}
	for _, key := range []string{"holiday.mp4", "9f/holiday.mp4", "_tmp/wedding/take1.mp4", "_tmp/notes", "00/" + hash + ".mp4", "other/" + Key(hash, "mp4")} {
		assert.False(t, Managed(key), key)
	}
}

func TestSilentServerTimesOut(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	defer server.Close()
	resp, err := (&http.Client{Transport: newTransport(100 * time.Millisecond)}).Get(server.URL)
	if err == nil {
		defer resp.Body.Close()
		_, err = io.ReadAll(resp.Body)
	}
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
}
