package archive

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

const spoolMemory = 1 << 20

// spool holds bytes in memory while they are few, and in a nameless file after
// that, so that a crash leaves nothing behind.
type spool struct {
	dir  string
	mem  []byte
	file *os.File
	size int64
}

func (s *spool) Write(p []byte) (int, error) { return s.WriteAt(p, s.size) }

func (s *spool) WriteAt(p []byte, offset int64) (int, error) {
	if s.file == nil {
		if offset == s.size && offset+int64(len(p)) <= spoolMemory {
			s.mem = append(s.mem, p...)
			s.size += int64(len(p))
			return len(p), nil
		}
		if err := s.spill(); err != nil {
			return 0, err
		}
	}
	n, err := s.file.WriteAt(p, offset)
	s.size = max(s.size, offset+int64(n))
	return n, err
}

func (s *spool) spill() error {
	f, err := os.CreateTemp(s.dir, ".spool-")
	if err != nil {
		return fmt.Errorf("make a file for a large body: %w", err)
	}
	s.file = f
	if err := os.Remove(f.Name()); err != nil {
		return err
	}
	_, err = f.Write(s.mem)
	s.mem = nil
	return err
}

func (s *spool) reader() io.Reader {
	if s.file == nil {
		return bytes.NewReader(s.mem[:s.size])
	}
	return io.NewSectionReader(s.file, 0, s.size)
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
	*s = spool{dir: s.dir}
}
