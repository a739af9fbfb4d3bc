package archive_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/archive"
)

// fivePages returns a WARC and its captures in the order of the file.
func fivePages(t testing.TB) (data []byte, entries []archive.Entry) {
	t.Helper()
	site, dir := newSite(t), t.TempDir()
	c := newCrawl(t, dir, archive.Options{})
	for i := range 5 {
		c.get(fmt.Sprint(site, "/page/", i))
	}
	require.NoError(t, c.Close())
	data, err := os.ReadFile(warcs(t, dir)[0])
	require.NoError(t, err)
	return data, openWhole(t, dir).Entries()
}

func folderWith(t testing.TB, name string, data []byte) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	return dir
}

func TestCrashAtAnyByteKeepsEveryFinishedRecord(t *testing.T) {
	t.Parallel()
	data, entries := fivePages(t)
	random := rand.New(rand.NewPCG(3, 4))
	cuts := []int{0, 1, 2, int(entries[2].Offset), int(entries[2].Offset) + 1, len(data) - 1, len(data)}
	for range 25 {
		cuts = append(cuts, random.IntN(len(data)))
	}
	for _, cut := range cuts {
		want := slices.DeleteFunc(slices.Clone(entries), func(e archive.Entry) bool { return e.Offset+e.Length > int64(cut) })
		dir := folderWith(t, entries[0].File, data[:cut])
		r, _ := open(t, dir)
		require.ElementsMatch(t, want, r.Entries(), "cut at %d", cut)

		require.NoError(t, newCrawl(t, dir, archive.Options{}).Close())
		strictRecords(t, dir)
		require.ElementsMatch(t, want, openWhole(t, dir).Entries(), "repaired after a cut at %d", cut)
		if len(want) > 0 {
			require.Len(t, lines(t, dir, "reelin.cdxj"), len(want))
		}
	}
}

func TestDamageIsNamedAndTheRestIsUsed(t *testing.T) {
	t.Parallel()
	data, entries := fivePages(t)
	data[entries[1].Offset+entries[1].Length/2] ^= 0xff
	data = data[:len(data)-9]
	dir := folderWith(t, "theirs.warc.gz", data)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "notes.warc"), []byte("Buy plums.\n"), 0o600))

	r, warnings := open(t, dir)
	require.Len(t, warnings, 3)
	assert.Equal(t, "notes.warc at byte 0: no WARC record starts here", warnings[0])
	assert.Regexp(t, fmt.Sprintf(`^theirs.warc.gz .*at byte %d\b`, entries[1].Offset), warnings[1])
	assert.Equal(t, fmt.Sprintf("theirs.warc.gz is truncated: the record at byte %d is incomplete", entries[4].Offset), warnings[2])
	assert.Len(t, r.Entries(), 3)
	assert.Equal(t, "<html>/page/3", read(t, r, entries[3].URL).body)

	require.NoError(t, newCrawl(t, dir, archive.Options{}).Close())
	after, err := os.ReadFile(filepath.Join(dir, "theirs.warc.gz"))
	require.NoError(t, err)
	assert.Equal(t, data, after, "only our own files are repaired")
}

func TestRottenPayloadIsNeverServedAsWhole(t *testing.T) {
	site, dir, c := setup(t, archive.Options{})
	c.get(site + "/noise/50000")
	require.NoError(t, c.Close())
	data, err := os.ReadFile(warcs(t, dir)[0])
	require.NoError(t, err)
	data[len(data)-5000] ^= 1
	require.NoError(t, os.WriteFile(warcs(t, dir)[0], data, 0o600))

	r := openWhole(t, dir)
	resp, err := r.Response(t.Context(), r.Entries()[0])
	require.NoError(t, err)
	defer resp.Body.Close()
	_, err = io.ReadFull(resp.Body, make([]byte, 50000))
	var damage *archive.Damage
	assert.ErrorAs(t, err, &damage)
}

func TestBadIndexIsRebuilt(t *testing.T) {
	t.Parallel()
	data, entries := fivePages(t)
	dir := folderWith(t, entries[0].File, data)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "reelin.cdxj"), []byte("com,example)/ 2026 {\"ur"), 0o600))
	r, warnings := open(t, dir)
	assert.Equal(t, entries, r.Entries())
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "reelin.cdxj: line 1 is not an index line")

	require.NoError(t, newCrawl(t, dir, archive.Options{}).Close())
	assert.Equal(t, entries, openWhole(t, dir).Entries())
}

func TestDeletedFileIsNotReferredTo(t *testing.T) {
	site, dir, c := setup(t, archive.Options{})
	c.get(site + "/page/1")
	require.NoError(t, c.Close())
	require.NoError(t, os.Remove(warcs(t, dir)[0]))

	c = newCrawl(t, dir, archive.Options{})
	c.get(site + "/page/1")
	require.NoError(t, c.Close())
	assert.Equal(t, "warcinfo request response", kinds(strictRecords(t, dir)))
	r, warnings := open(t, dir)
	assert.Len(t, r.Entries(), 1)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "cut short or missing")
}

func oldRecord(kind, url, date, extra, block string) string {
	return fmt.Sprintf("WARC/1.0\r\nwarc-type: %s\r\nWARC-Target-URI: <%s>\r\nWARC-Date: %sT00:00:00Z\r\n%sContent-Length: %d\r\n\r\n%s\r\n\r\n",
		kind, url, date, extra, len(block), block)
}

func oldWARC() string {
	const chunked, digest = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n", "WARC-Payload-Digest: sha1:A\r\n"
	return oldRecord("response", "http://a.test/", "2001-01-01", digest, chunked+"2\r\nol\r\n1\r\nd\r\n0\r\n\r\n") +
		oldRecord("response", "http://a.test/", "2011-01-01", "", chunked+"new, and not in chunks") +
		oldRecord("response", "http://a.test/odd", "2001-01-01", "", "HTTP/2 200\nno colon\nContent-Length: 99\n\nodd") +
		oldRecord("revisit", "http://a.test/bare", "2002-01-01", digest, "") +
		oldRecord("resource", "file:///a.txt", "2001-01-01", "Content-Type: text/plain\r\n", "HTTP/ is text here")
}

func TestOtherWritersHabits(t *testing.T) {
	t.Parallel()
	var whole bytes.Buffer
	z := gzip.NewWriter(&whole)
	fmt.Fprint(z, oldWARC())
	require.NoError(t, z.Close())

	for name, data := range map[string][]byte{"plain.WARC": []byte(oldWARC()), "zipped-whole.warc.gz": whole.Bytes()} {
		r := openWhole(t, folderWith(t, name, data))
		for url, want := range map[string]string{
			"https://www.a.test": "new, and not in chunks", "http://a.test/odd": "odd", "http://a.test/bare": "old", "file:///a.txt": "HTTP/ is text here",
		} {
			assert.Equal(t, want, read(t, r, url).body, "%s in %s", url, name)
		}
		e, err := r.Find("http://a.test/", time.Date(2005, 1, 1, 0, 0, 0, 0, time.UTC))
		require.NoError(t, err)
		assert.Equal(t, 2001, e.Time.Year())
		_, err = r.Find("http://a.test/none", time.Time{})
		assert.ErrorIs(t, err, archive.ErrNotFound)
	}
}

func FuzzReader(f *testing.F) {
	data, _ := fivePages(f)
	f.Add(data)
	f.Add([]byte(oldWARC()))
	f.Fuzz(func(t *testing.T, data []byte) {
		file := archive.File{Name: "a.warc", Size: int64(len(data)), Open: func(_ context.Context, offset int64) (io.ReadCloser, error) {
			return io.NopCloser(bytes.NewReader(data[offset:])), nil
		}}
		r, err := archive.Open(t.Context(), []archive.File{file}, func(error) {})
		require.NoError(t, err)
		for _, e := range r.Entries() {
			require.LessOrEqual(t, e.Offset+e.Length, file.Size)
			if resp, err := r.Response(t.Context(), e); err == nil {
				_, _ = io.Copy(io.Discard, resp.Body)
				require.NoError(t, resp.Body.Close())
			}
		}
	})
}
