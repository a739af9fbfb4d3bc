package journal

import (
	"cmp"
	"encoding/binary"
	"errors"
)

var errDamaged = errors.New("the queue is damaged")

// AppendRecord adds a record to a frame.
func AppendRecord(frame, record []byte) []byte {
	return append(binary.AppendUvarint(frame, uint64(len(record))), record...)
}

// A Writer builds a record from numbers and strings.
type Writer []byte

// Int writes n.
func (w *Writer) Int(n int64) { *w = binary.AppendVarint(*w, n) }

// Text writes each of texts.
func (w *Writer) Text(texts ...string) {
	for _, s := range texts {
		*w = append(binary.AppendUvarint(*w, uint64(len(s))), s...)
	}
}

// A Reader takes a record or a frame apart. After an error it returns zeros.
type Reader struct {
	Rest []byte
	Err  error
}

func (r *Reader) fail() { r.Rest, r.Err = nil, cmp.Or(r.Err, errDamaged) }

// Int reads what Writer.Int wrote.
func (r *Reader) Int() int64 {
	v, n := binary.Varint(r.Rest)
	if n <= 0 {
		r.fail()
		return 0
	}
	r.Rest = r.Rest[n:]
	return v
}

// Below reads a number that must be in [0, limit).
func (r *Reader) Below(limit int) int {
	v := r.Int()
	if v < 0 || v >= int64(limit) {
		r.fail()
		return 0
	}
	return int(v)
}

// Record reads what AppendRecord wrote.
func (r *Reader) Record() []byte {
	length, n := binary.Uvarint(r.Rest)
	if n <= 0 || length > uint64(len(r.Rest)-n) {
		r.fail()
		return nil
	}
	record := r.Rest[n : n+int(length)]
	r.Rest = r.Rest[n+int(length):]
	return record
}

// Text reads one string that Writer.Text wrote.
func (r *Reader) Text() string { return string(r.Record()) }
