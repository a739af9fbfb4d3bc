package action

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
)

// maxLabelBytes is more than the text of any command.
const maxLabelBytes = 200

// InHTML returns, as written, the links of a page whose text or attributes say
// that they are commands.
func InHTML(doc []byte) (refs []string) {
	var href, text string // of the open link
	closeLink := func() {
		if href != "" && InLabel(text) {
			refs = append(refs, href)
		}
		href, text = "", ""
	}
	z := html.NewTokenizer(bytes.NewReader(doc))
	for z.Next() != html.ErrorToken {
		token := z.Token()
		switch {
		case token.Type == html.TextToken:
			if href != "" && len(text) < maxLabelBytes {
				text += strings.TrimSpace(token.Data) + " "
			}
		case token.Data == "a":
			closeLink()
			href = attribute(token, "href")
			for _, a := range token.Attr {
				if href != "" && InAttribute(a.Key, a.Val) {
					refs = append(refs, href)
				}
			}
		case token.Data == "img" && href != "" && InLabel(attribute(token, "alt")):
			refs = append(refs, href)
		}
	}
	closeLink()
	return refs
}

func attribute(token html.Token, key string) string {
	for _, a := range token.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}
