package markup

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
)

const bom = "\uFEFF"

// declaration is how XML and CSS name their encoding, in their first bytes.
var declaration = regexp.MustCompile(`^(?:\s*<\?xml[^>]*\sencoding\s*=\s*|@charset )["']([^"']+)["']`)

// IsCharset reports whether label names an encoding, as "gbk" and "latin1" do.
func IsCharset(label string) bool {
	enc, _ := charset.Lookup(label)
	return enc != nil
}

// Decode returns a fetched document as UTF-8, with U+FFFD for what cannot be
// read. assumed names the encoding of a document that declares none, and may be
// empty. The second result is the encoding that the queries of the document's
// links are to be sent in, nil for UTF-8.
func Decode(doc []byte, contentType string, isHTML bool, assumed string) ([]byte, encoding.Encoding) {
	name := declaredCharset(doc, contentType, isHTML)
	if name == "" {
		_, name = charset.Lookup(assumed)
	}
	if (name == "" || name == "utf-8") && utf8.Valid(doc) {
		return bytes.TrimPrefix(doc, []byte(bom)), nil
	}
	var enc encoding.Encoding = charmap.Windows1252 // the HTML standard's default
	if name != "" {
		enc, _ = htmlindex.Get(name) // name came from the same index
	}
	text, _ := enc.NewDecoder().Bytes(doc) // these decoders never fail
	if strings.HasPrefix(name, "utf-") {
		return bytes.TrimPrefix(text, []byte(bom)), nil
	}
	return text, enc
}

// declaredCharset returns the WHATWG name of the encoding that a byte order
// mark, the header or the document gives, in that order, or "".
func declaredCharset(doc []byte, contentType string, isHTML bool) string {
	enc, name, fromMarkOrHeader := charset.DetermineEncoding(doc, contentType)
	if fromMarkOrHeader || isHTML && isFromMeta(enc) {
		return name
	}
	match := declaration.FindSubmatch(doc[:min(len(doc), 256)])
	switch {
	case match == nil && isHTML:
		return lateCharset(doc)
	case match == nil:
		return ""
	}
	_, name = charset.Lookup(string(match[1]))
	if strings.HasPrefix(name, "utf-16") {
		return "utf-8" // a declaration that reads as ASCII is not in UTF-16
	}
	return name
}

// isFromMeta reports whether the library took an encoding from a meta tag. With
// none, it judges by the text and returns one of these two bare encodings.
func isFromMeta(enc encoding.Encoding) bool { return enc != charmap.Windows1252 && enc != encoding.Nop }

// lateCharset returns the encoding that a meta tag anywhere in a page's head
// names, or "". The library looks at the first 1024 bytes only; browsers go on.
func lateCharset(doc []byte) string {
	z := html.NewTokenizer(bytes.NewReader(doc))
	for z.Next() != html.ErrorToken {
		switch tag, _ := z.TagName(); string(tag) {
		case "body", "div", "p":
			return ""
		case "meta":
			if enc, name, _ := charset.DetermineEncoding(z.Raw(), ""); isFromMeta(enc) {
				return name
			}
		}
	}
	return ""
}
