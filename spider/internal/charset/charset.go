// Package charset finds the character encoding of a document and decodes it.
package charset

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
)

// prescanBytes is how far a meta tag is looked for. The standard asks for
// 1024, but browsers honour a later one by starting over.
const prescanBytes = 64 << 10

var declaration = regexp.MustCompile(`^(?:\s*<\?xml[^>]*\sencoding\s*=\s*|@charset )["']([^"']+)["']`)

// Lookup returns the encoding with a WHATWG label, or nil.
func Lookup(label string) encoding.Encoding {
	enc, err := htmlindex.Get(label)
	if err != nil {
		return nil
	}
	return enc
}

// Decode returns doc as UTF-8, and the encoding that the queries of its links
// are to be sent in, nil for UTF-8. fallback may be nil.
func Decode(doc []byte, contentType string, isHTML bool, fallback encoding.Encoding) ([]byte, encoding.Encoding) {
	enc, doc := byteOrderMark(doc)
	if enc == nil {
		enc = Lookup(parameter(contentType))
	}
	if enc == nil {
		enc = declared(doc, isHTML)
	}
	if enc == nil {
		enc = fallback
	}
	if enc == nil || enc == unicode.UTF8 {
		if utf8.Valid(doc) {
			return doc, nil
		}
		if enc == nil {
			enc = charmap.Windows1252
		}
	}
	// Decoders replace what they cannot read, and never fail.
	text, _ := enc.NewDecoder().Bytes(doc)
	if isUnicode(enc) {
		return text, nil
	}
	return text, enc
}

func isUnicode(enc encoding.Encoding) bool {
	name, _ := htmlindex.Name(enc)
	return strings.HasPrefix(name, "utf-")
}

func byteOrderMark(doc []byte) (encoding.Encoding, []byte) {
	switch {
	case bytes.HasPrefix(doc, []byte("\xef\xbb\xbf")):
		return unicode.UTF8, doc[3:]
	case bytes.HasPrefix(doc, []byte("\xff\xfe")):
		return Lookup("utf-16le"), doc[2:]
	case bytes.HasPrefix(doc, []byte("\xfe\xff")):
		return Lookup("utf-16be"), doc[2:]
	}
	return nil, doc
}

// parameter returns the charset in a Content-Type, however sloppily written.
func parameter(contentType string) string {
	_, value, _ := strings.Cut(strings.ToLower(contentType), "charset")
	value = strings.TrimLeft(value, " \t=\"'")
	if end := strings.IndexAny(value, " ;,\"'"); end >= 0 {
		return value[:end]
	}
	return value
}

func declared(doc []byte, isHTML bool) encoding.Encoding {
	var enc encoding.Encoding
	if isHTML {
		enc = meta(doc[:min(len(doc), prescanBytes)])
	}
	if enc == nil {
		if m := declaration.FindSubmatch(doc[:min(len(doc), 256)]); m != nil {
			enc = Lookup(string(m[1]))
		}
	}
	if enc != nil && isUnicode(enc) {
		return unicode.UTF8 // A declaration that reads as ASCII is not in UTF-16.
	}
	return enc
}

func meta(doc []byte) encoding.Encoding {
	if !bytes.Contains(doc, []byte("harset")) && !bytes.Contains(doc, []byte("HARSET")) && !bytes.Contains(doc, []byte("harSet")) {
		return nil
	}
	z := html.NewTokenizer(bytes.NewReader(doc))
	for {
		switch z.Next() {
		case html.ErrorToken:
			return nil
		case html.StartTagToken, html.SelfClosingTagToken:
			if name, more := z.TagName(); more && string(name) == "meta" {
				if enc := Lookup(metaLabel(z)); enc != nil {
					return enc
				}
			}
		}
	}
}

func metaLabel(z *html.Tokenizer) string {
	label, pragma := "", false
	for more := true; more; {
		var key, value []byte
		switch key, value, more = z.TagAttr(); string(key) {
		case "charset":
			return string(value)
		case "content":
			label = parameter(string(value))
		case "http-equiv":
			pragma = strings.EqualFold(string(value), "content-type")
		}
	}
	if !pragma {
		return ""
	}
	return label
}
