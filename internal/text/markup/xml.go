package markup

import (
	"encoding/xml"
	"io"
)

// NewXMLDecoder returns a decoder for XML as sites write it: with bare
// ampersands and HTML's entities. The text must be UTF-8 already, whatever its
// declaration says.
func NewXMLDecoder(text io.Reader) *xml.Decoder {
	d := xml.NewDecoder(text)
	d.Strict = false
	d.Entity = xml.HTMLEntity
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	return d
}
