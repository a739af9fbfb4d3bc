package archive

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/klauspost/compress/gzip"
	"github.com/nlnwa/gowarc/v3"

	"github.com/reelin-dev/reelin/internal/secret"
	"github.com/reelin-dev/reelin/internal/version"
)

const (
	defaultFileBytes = 1_000_000_000
	defaultBodyBytes = 16 << 30
	// maxFileCaptures bounds the index lines held in memory, and what has to be
	// read again after a crash.
	maxFileCaptures = 100_000
)

// Options configure a [Writer]. The zero value is ready for use.
type Options struct {
	// Description goes into each file's warcinfo record.
	Description string
	// Label, if set, is a word in the names of the WARC files.
	Label string
	// FileBytes is the size at which the next WARC is begun. Default 1 GB.
	FileBytes int64
	// BodyBytes is the most that is kept of one body. Default 16 GiB.
	BodyBytes int64
	// Media keeps the bodies of video and audio. Their headers are always kept.
	Media bool
	// Secrets keeps credentials and cookies, which are otherwise masked.
	Secrets bool
	// Mask hides the crawler's secrets in all that is written. It may be nil.
	Mask *secret.Mask
	// Passive stops the recorder from reading the rest of a long body that its
	// caller closes early.
	Passive bool
	// Proxied says that connections end at a proxy, whose address is not the site's.
	Proxied bool
	// Earlier are the files of earlier crawls kept elsewhere. Their payloads,
	// like those already in the folder, are referred to instead of stored again.
	Earlier []File
	// Scan, if set, checks each payload for viruses. One for which it returns
	// a fault is left out and reported to Warn; any other error stops the writer.
	Scan func(context.Context, io.Reader) error
	// Reader, if set, is told of each new capture.
	Reader *Reader
	// Warn is told of damage in the folder and of what could not be kept. It may
	// be nil, and may be called from any goroutine.
	Warn func(error)
}

// Writer adds to the archive in one folder. It is safe for concurrent use, and
// several processes may write to the same folder.
type Writer struct {
	dir  string
	opts Options
	// name is what this writer's WARC files start with.
	name string
	// compressing and storing pool gzip writers; media is not worth compressing.
	compressing, storing sync.Pool

	ranges partials
	log    crawlLog

	mu     sync.Mutex
	known  *payloads
	file   *os.File // nil until there is something to write
	size   int64
	serial int
	lines  []string // the index of file
	err    error
}

var errClosed = errors.New("the archive is closed")

// Create opens dir for writing, making it if need be. It first repairs what a
// crash left: the torn end of a WARC is cut off and the rest is indexed.
func Create(ctx context.Context, dir string, opts Options) (*Writer, error) {
	opts.FileBytes = cmp.Or(opts.FileBytes, defaultFileBytes)
	opts.BodyBytes = cmp.Or(opts.BodyBytes, defaultBodyBytes)
	if opts.Warn == nil {
		opts.Warn = func(error) {}
	}
	w := &Writer{
		dir: dir, opts: opts, known: newPayloads(),
		name: fmt.Sprintf("%s-%s-%s", namePrefix, now().Format(stampLayout), strings.ToLower(rand.Text()[:8])),
	}
	if opts.Label != "" {
		w.name += "-" + opts.Label
	}
	w.compressing.New = gzipWriter(gzip.DefaultCompression)
	w.storing.New = gzipWriter(gzip.NoCompression)
	w.log.dir = dir

	earlier := catalogue{files: opts.Earlier, warn: opts.Warn}
	if err := earlier.readIndexes(ctx, w.known.add); err != nil {
		return nil, fmt.Errorf("read the index of an earlier crawl: %w", err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("make the archive folder: %w", err)
	}
	if err := syscall.Access(dir, accessWrite); err != nil {
		return nil, fmt.Errorf("cannot write to the archive folder %s: %w", dir, err)
	}
	if err := withFolderLock(dir, func() error { return w.recover(ctx) }); err != nil {
		return nil, fmt.Errorf("open the archive in %s: %w", dir, err)
	}
	return w, nil
}

const accessWrite = 2 // W_OK

func gzipWriter(level int) func() any {
	return func() any {
		z, _ := gzip.NewWriterLevel(nil, level) // the levels are constants
		return z
	}
}

// Name is unique to this writer. Its WARC files start with it.
func (w *Writer) Name() string { return w.name }

// Resource stores something that was made, not fetched, under a URI.
func (w *Writer) Resource(uri, mediaType string, data []byte) error {
	payload := memorySpool(data)
	e := Entry{URL: oneWord(w.opts.Mask.Content(uri)), MIME: oneWord(mediaType), Time: now()}
	e.Digest, _ = digestOf(payload.reader())
	r := newRecord(gowarc.Resource, e.Time, e.MIME, nil, payload)
	r.fields.Add(gowarc.WarcTargetURI, e.URL)
	r.fields.Add(gowarc.WarcPayloadDigest, e.Digest)
	e.ID = r.id
	_, err := w.write(e, &w.compressing, r)
	return err
}

// Screenshot stores a picture of a rendered page where Browsertrix would.
func (w *Writer) Screenshot(pageURL string, png []byte) error {
	return w.Resource("urn:view:"+pageURL, "image/png", png)
}

// write appends records in one piece and indexes the last as e. Compression
// happens outside the lock, so another goroutine may store the same payload
// meanwhile; write then writes nothing and returns false.
func (w *Writer) write(e Entry, pool *sync.Pool, records ...*record) (bool, error) {
	members := spool{dir: w.dir}
	defer members.close()
	z := pool.Get().(*gzip.Writer)
	defer pool.Put(z)
	var last int64
	for _, r := range records {
		last = members.size
		if err := r.marshal(&members, z); err != nil {
			return false, w.fail(err)
		}
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return false, w.err
	}
	if e.original() && w.known.byDigest(e.Digest) != nil {
		return false, nil
	}
	if err := w.makeRoom(members.size, z); err != nil {
		return false, w.failLocked(err)
	}
	e.File, e.Offset, e.Length = filepath.Base(w.file.Name()), w.size+last, members.size-last
	if _, err := io.Copy(w.file, members.reader()); err != nil {
		return false, w.failLocked(errors.Join(err, w.file.Truncate(w.size)))
	}
	w.size += members.size
	w.lines = append(w.lines, e.line())
	w.known.add(e)
	if w.opts.Reader != nil {
		w.opts.Reader.addLive(e, section(e.File, w.file.Name(), 0, math.MaxInt64))
	}
	return true, nil
}

// makeRoom leaves a file open that can take size more bytes.
func (w *Writer) makeRoom(size int64, z *gzip.Writer) error {
	if w.file != nil {
		if w.size+size <= w.opts.FileBytes && len(w.lines) < maxFileCaptures {
			return nil
		}
		if err := w.finishFile(); err != nil {
			return err
		}
	}
	name := fmt.Sprintf("%s-%05d.warc.gz", w.name, w.serial)
	w.serial++
	// Under the folder's lock, nobody takes the new file for an abandoned one.
	err := withFolderLock(w.dir, func() (err error) {
		if w.file, err = os.OpenFile(filepath.Join(w.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644); err != nil {
			return err
		}
		return syscall.Flock(int(w.file.Fd()), syscall.LOCK_EX)
	})
	if err != nil {
		return fmt.Errorf("begin %s: %w", name, err)
	}
	return w.writeInfo(name, z)
}

// writeInfo writes the record that a WARC starts with.
func (w *Writer) writeInfo(name string, z *gzip.Writer) (err error) {
	var about gowarc.WarcFields
	about.Add("software", "reelin/"+version.String())
	about.Add("format", "WARC File Format 1.1")
	if w.opts.Description != "" {
		about.Add("description", strings.Join(strings.Fields(w.opts.Description), " "))
	}
	info := newRecord(gowarc.Warcinfo, now(), gowarc.ApplicationWarcFields, nil, memorySpool([]byte(about.String())))
	info.fields.Add(gowarc.WarcFilename, name)
	var member spool
	if err := info.marshal(&member, z); err != nil {
		return err
	}
	w.size, err = io.Copy(w.file, member.reader())
	return err
}

// finishFile makes the open WARC durable, and only then indexes it.
func (w *Writer) finishFile() error {
	file, lines := w.file, w.lines
	w.file, w.lines = nil, nil
	err := file.Sync()
	if err == nil {
		err = withFolderLock(w.dir, func() error { return mergeIndex(filepath.Join(w.dir, indexName), lines) })
	}
	return errors.Join(err, file.Close())
}

// Err returns the failure that stopped the writer, such as a full disk. After
// one, the recorder refuses requests, so that nothing is fetched unrecorded.
func (w *Writer) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

func (w *Writer) fail(err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.failLocked(err)
}

func (w *Writer) failLocked(err error) error {
	if w.err == nil {
		w.err = fmt.Errorf("write to the archive in %s: %w", w.dir, err)
	}
	return w.err
}

// Close finishes the WARC, the index and the log, and returns the first failure
// to write any of them. It may be called twice.
func (w *Writer) Close() error {
	w.flushPartials()
	logErr := w.log.close()

	w.mu.Lock()
	defer w.mu.Unlock()
	if errors.Is(w.err, errClosed) {
		return nil
	}
	err := errors.Join(w.err, logErr)
	if w.file != nil {
		err = errors.Join(err, w.finishFile())
	}
	w.err = errClosed
	return err
}
