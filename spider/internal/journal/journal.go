// Package journal keeps an append-only sequence of frames, in memory or in a
// file. A frame is either wholly there after a crash or not at all.
package journal

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"time"

	"github.com/gofrs/flock"
)

const (
	magic       = "spider queue 1\n"
	frameHeader = 8 // length and checksum
	syncEvery   = time.Second
)

// A Journal holds frames. The zero value keeps them in memory. It is not safe
// for concurrent use.
type Journal struct {
	size   int64
	memory memory // used if there is no file

	file   *os.File
	lock   *flock.Flock
	synced time.Time
}

// Open opens or creates a journal file and hands each frame to replay, with
// its offset. A torn last frame is dropped.
func Open(path string, replay func(offset int64, frame []byte) error) (*Journal, error) {
	j := &Journal{lock: flock.New(path + ".lock")}
	locked, err := j.lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, fmt.Errorf("%s is in use by another crawl", path)
	}
	if j.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return nil, errors.Join(err, j.lock.Close())
	}
	if err := j.load(replay); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), j.Close())
	}
	return j, nil
}

func (j *Journal) load(replay func(int64, []byte) error) error {
	info, err := j.file.Stat()
	if err != nil {
		return err
	}
	r := bufio.NewReaderSize(j.file, blockSize)
	head := make([]byte, min(info.Size(), int64(len(magic))))
	if _, err := io.ReadFull(r, head); err != nil {
		return err
	}
	if string(head) != magic[:len(head)] {
		return errors.New("this is not a crawl queue; move it away or use another folder")
	}
	if j.size = int64(len(magic)); len(head) < len(magic) {
		_, err := j.file.WriteAt([]byte(magic), 0)
		return err
	}
	var header [frameHeader]byte
	for info.Size()-j.size >= frameHeader {
		if _, err := io.ReadFull(r, header[:]); err != nil {
			return err
		}
		length := int64(binary.LittleEndian.Uint32(header[:]))
		if length == 0 || length > info.Size()-j.size-frameHeader {
			break
		}
		frame := make([]byte, length)
		if _, err := io.ReadFull(r, frame); err != nil {
			return err
		}
		if crc32.ChecksumIEEE(frame) != binary.LittleEndian.Uint32(header[4:]) {
			break
		}
		if err := replay(j.NextOffset(), frame); err != nil {
			return err
		}
		j.size += frameHeader + length
	}
	// What is kept is the state at an earlier moment, so cutting here costs
	// repeated work and loses nothing.
	return j.file.Truncate(j.size)
}

// NextOffset returns the offset that the next frame will have.
func (j *Journal) NextOffset() int64 {
	if j.file == nil {
		return j.size
	}
	return j.size + frameHeader
}

// Append adds a frame, which must not be empty. Once it returns, the frame
// survives the death of the process; the disk is synced every second.
func (j *Journal) Append(frame []byte) error {
	if j.file == nil {
		j.memory.append(frame)
		j.size += int64(len(frame))
		return nil
	}
	buf := make([]byte, frameHeader, frameHeader+len(frame))
	binary.LittleEndian.PutUint32(buf, uint32(len(frame)))
	binary.LittleEndian.PutUint32(buf[4:], crc32.ChecksumIEEE(frame))
	buf = append(buf, frame...)
	_, err := j.file.WriteAt(buf, j.size)
	if err == nil && time.Since(j.synced) > syncEvery {
		err, j.synced = j.file.Sync(), time.Now()
	}
	if err != nil {
		return errors.Join(err, j.file.Truncate(j.size))
	}
	j.size += int64(len(buf))
	return nil
}

// Record returns the bytes that [AppendRecord] wrote at an offset.
func (j *Journal) Record(offset int64) ([]byte, error) {
	const usual = 256
	buf, err := j.read(offset, usual)
	if err != nil {
		return nil, err
	}
	length, n := binary.Uvarint(buf)
	if n <= 0 || length > uint64(j.size-offset) {
		return nil, errDamaged
	}
	if end := n + int(length); end <= len(buf) {
		return buf[n:end], nil
	}
	return j.read(offset+int64(n), int64(length))
}

func (j *Journal) read(offset, length int64) ([]byte, error) {
	if offset < 0 || offset >= j.size {
		return nil, errDamaged
	}
	buf := make([]byte, min(length, j.size-offset))
	if j.file != nil {
		_, err := j.file.ReadAt(buf, offset)
		return buf, err
	}
	return buf, j.memory.readAt(buf, offset)
}

// Close syncs and closes the file, if there is one.
func (j *Journal) Close() error {
	if j.file == nil {
		return nil
	}
	return errors.Join(j.file.Sync(), j.file.Close(), j.lock.Close())
}
