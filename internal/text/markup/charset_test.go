package markup

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func TestDecode(t *testing.T) {
	t.Parallel()
	ascii := strings.Repeat(" ", 2000)
	for name, c := range map[string]struct{ contentType, doc, assumed, want string }{
		"undeclared Latin-1":             {"text/html", ascii + "caf\xe9", "", "café"},
		"undeclared UTF-8":               {"application/json", ascii + "café", "", "café"},
		"a meta tag beats the setting":   {"text/html", "<meta charset=latin1>caf\xe9", "gbk", "café"},
		"a late meta tag":                {"text/html", "<script>'<meta charset=big5>'" + ascii + "</script><META charset=gbk>\xc8\xd5", "", "日"},
		"a meta tag in the body":         {"text/html", ascii + "<body><meta charset=gbk>café", "", "café"},
		"a meta tag within JSON is text": {"application/json", `"<meta charset=gbk>" café`, "", "café"},
		"a style sheet":                  {"text/css", `@charset "gbk";` + "\xc8\xd5", "", "日"},
		"a stray byte in UTF-8":          {"text/html", "\uFEFFcafé\xff", "", "café\uFFFD"},
	} {
		text, _ := Decode([]byte(c.doc), c.contentType, c.contentType == "text/html", c.assumed)
		assert.True(t, strings.HasSuffix(string(text), c.want), "%s: %q", name, text)
		assert.NotContains(t, string(text), bom, name)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("<meta charset=gbk>\xc8"), "text/html")
	f.Add([]byte("\xff\xfe\x00"), "text/html; charset='")
	f.Add([]byte("caf\xe9"), "text/html; charset=utf-8")
	f.Fuzz(func(t *testing.T, doc []byte, contentType string) {
		text, _ := Decode(doc, contentType, true, "")
		assert.True(t, utf8.Valid(text))
	})
}
