package clamd

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"
	"time"

	"github.com/reelin-dev/reelin/internal/fault"
)

// proofLasts is how long a daemon is trusted to keep its limits. It may be
// restarted with others.
const proofLasts = time.Hour

// confirmScanned returns nil if the daemon looks at files of the given size.
//
// clamd says OK to a file above MaxFileSize or MaxScanSize without reading it,
// and no command tells those limits. So it is sent a harmless file of the same
// size that it reports if it reads it.
func (c *Client) confirmScanned(ctx context.Context, size int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if size <= c.provenBytes && time.Since(c.provenAt) < proofLasts {
		return nil
	}
	err := c.verdict(ctx, testFile(size))
	if fault.Is(err, fault.Infected) {
		c.provenBytes, c.provenAt = size, time.Now()
		return nil
	}
	if err != nil {
		return err
	}
	switch err := c.verdict(ctx, testFile(0)); {
	case fault.Is(err, fault.Infected):
		return errTooLarge()
	case err != nil:
		return err
	}
	return fault.NewOutage("clamd at %s does not report reelin's test file, so its OK proves nothing; set ScanArchive and HeuristicAlerts to yes in clamd.conf", c.address)
}

// testFile returns a zip archive of the given size, or of its least. Its few
// tiny files share one line of text, which ClamAV reports with any signature
// database, as Heuristics.Zip.OverlappingFiles.
func testFile(size int64) io.Reader {
	const (
		name, text            = "reelin.txt", "reelin checks that clamd reads files of this size.\n"
		count                 = 8
		headerBytes, endBytes = 30 + len(name), 22
	)
	files := []byte(text)
	var directory []byte
	for i := count - 1; i >= 0; i-- {
		// What a file's header and its listing share: the version needed, no flags,
		// stored, no time, the checksum, both sizes, and the lengths of what follows.
		shared := fields(uint16(10), uint16(0), uint16(0), uint32(0), crc32.ChecksumIEEE(files),
			uint32(len(files)), uint32(len(files)), uint16(len(name)), uint16(0))
		files = fields([]byte("PK\x03\x04"), shared, []byte(name), files)
		// A listing has no comment, disk or attributes.
		directory = fields([]byte("PK\x01\x02"), uint16(10), shared, [10]byte{}, uint32(i*headerBytes), []byte(name), directory)
	}
	padding := max(0, size-int64(len(files)+len(directory)+endBytes))
	end := fields([]byte("PK\x05\x06"), uint32(0), uint16(count), uint16(count),
		uint32(len(directory)), uint32(int64(len(files))+padding), uint16(0))
	return io.MultiReader(bytes.NewReader(files), io.LimitReader(zeros{}, padding), bytes.NewReader(directory), bytes.NewReader(end))
}

// fields joins values of fixed sizes, in little-endian order.
func fields(values ...any) (out []byte) {
	for _, v := range values {
		out, _ = binary.Append(out, binary.LittleEndian, v) // fails only for a type of no fixed size
	}
	return out
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}
