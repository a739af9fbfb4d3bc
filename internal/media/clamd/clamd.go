// Package clamd asks a ClamAV daemon whether a file is harmful.
package clamd

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/reelin-dev/reelin/internal/fault"
)

const (
	// DefaultAddress is where Debian's clamav-daemon listens.
	DefaultAddress = "/var/run/clamav/clamd.ctl"

	// maxFileBytes is the most that ClamAV can scan, whatever its settings.
	maxFileBytes = 1<<31 - 1

	chunkBytes = 256 << 10
	// patience bounds each write, and the wait for the verdict.
	patience = 10 * time.Minute
)

// Client reaches one daemon. It sends the bytes themselves, so the daemon needs
// no access to our files and may be on another host.
type Client struct {
	network, address string

	mu sync.Mutex
	// provenBytes is the largest size that the daemon was seen to scan, at provenAt.
	provenBytes int64
	provenAt    time.Time
}

// New takes a socket's path or a host:port, with or without unix:// or tcp://.
// Empty means [DefaultAddress]. It does not connect.
func New(address string) *Client {
	address = strings.TrimPrefix(strings.TrimPrefix(cmp.Or(address, DefaultAddress), "unix://"), "tcp://")
	if _, _, err := net.SplitHostPort(address); err != nil || strings.Contains(address, "/") {
		return &Client{network: "unix", address: address}
	}
	return &Client{network: "tcp", address: address}
}

// Ping reports whether the daemon answers.
func (c *Client) Ping(ctx context.Context) error {
	reply, err := c.ask(ctx, "PING", nil)
	if err == nil && reply != "PONG" {
		return fault.NewOutage("%s is not clamd: it answered %.40q", c.address, reply)
	}
	return err
}

// ScanFile is [Client.Scan] for the file at path.
func (c *Client) ScanFile(ctx context.Context, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("opening the file for the virus scan: %w", err)
	}
	defer f.Close()
	return c.Scan(ctx, f)
}

// Scan returns nil if r is clean. A hit is the fault "infected", and a file
// above any of the daemon's size limits is the fault "too_large": nothing passes
// unscanned. A daemon that is down is a [fault.Outage].
func (c *Client) Scan(ctx context.Context, r io.Reader) error {
	limited := &io.LimitedReader{R: r, N: maxFileBytes + 1}
	if err := c.verdict(ctx, limited); err != nil {
		return err
	}
	if limited.N == 0 {
		return fault.New(fault.TooLarge, "the file is too large for the virus scan: ClamAV scans nothing of 2 GiB or more")
	}
	return c.confirmScanned(ctx, maxFileBytes+1-limited.N)
}

func errTooLarge() error {
	return fault.New(fault.TooLarge, "the file is too large for the virus scan; raise StreamMaxLength, MaxFileSize and MaxScanSize in clamd.conf")
}

// verdict returns nil if the daemon says OK.
func (c *Client) verdict(ctx context.Context, r io.Reader) error {
	reply, err := c.ask(ctx, "INSTREAM", r)
	verdict := strings.TrimPrefix(reply, "stream: ")
	switch signature, found := strings.CutSuffix(verdict, " FOUND"); {
	case err != nil:
		return err
	case verdict == "OK":
		return nil
	case strings.Contains(verdict, "size limit exceeded"), strings.Contains(verdict, "Limits.Exceeded"):
		return errTooLarge()
	case found:
		return fault.New(fault.Infected, "the virus scan found %s", signature)
	}
	return fmt.Errorf("clamd at %s could not scan the file: %.200s", c.address, verdict)
}

func (c *Client) ask(ctx context.Context, command string, data io.Reader) (string, error) {
	conn, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, c.network, c.address)
	if err != nil {
		return "", cmp.Or(ctx.Err(), fault.NewOutage("cannot reach clamd (%w); start it, or name its socket with --clamd", err))
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	_, err = io.WriteString(conn, "z"+command+"\x00")
	if err == nil && data != nil {
		err = stream(conn, data)
	}
	// A daemon that hangs up early has said why, so a failed write is not the end.
	if _, network := errors.AsType[*net.OpError](err); err != nil && !network {
		return "", fmt.Errorf("reading the file for the virus scan: %w", err)
	}
	_ = conn.SetReadDeadline(time.Now().Add(patience))
	reply, err := bufio.NewReader(io.LimitReader(conn, 4<<10)).ReadString(0)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil && data == nil:
		return "", fault.NewOutage("clamd at %s gave no answer: %w", c.address, err)
	case err != nil:
		// If the daemon answers a ping, it may be this file that it cannot take.
		return "", cmp.Or(c.Ping(ctx), fmt.Errorf("clamd at %s gave no verdict: %w", c.address, err))
	}
	return strings.TrimSuffix(reply, "\x00"), nil
}

// stream sends chunks that each start with their length, the last one empty.
func stream(conn net.Conn, data io.Reader) error {
	chunk := make([]byte, 4+chunkBytes)
	for {
		n, err := data.Read(chunk[4:])
		if err != nil && err != io.EOF {
			return err
		}
		if n == 0 && err == nil {
			continue
		}
		binary.BigEndian.PutUint32(chunk, uint32(n))
		_ = conn.SetWriteDeadline(time.Now().Add(patience))
		if _, err := conn.Write(chunk[:4+n]); err != nil || n == 0 {
			return err
		}
	}
}
