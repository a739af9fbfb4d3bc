package charset

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func FuzzDecode(f *testing.F) {
	f.Add([]byte("<meta charset=gbk>\xc8"), "text/html")
	f.Add([]byte("\xff\xfe\x00"), "text/html; charset='")
	f.Add([]byte("caf\xe9"), "text/html; charset=utf-8")
	f.Fuzz(func(t *testing.T, doc []byte, contentType string) {
		text, _ := Decode(doc, contentType, true, nil)
		assert.True(t, utf8.Valid(text))
	})
}
