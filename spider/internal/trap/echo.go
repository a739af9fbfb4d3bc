package trap

import (
	"hash/crc64"
	"regexp"
	"strings"
	"sync"
)

const (
	// MaxEchoes is how many pages in a row may be the same page.
	MaxEchoes = 1000
	// EchoDepth is the depth below which echoes are not worth looking for.
	EchoDepth = 50
)

var anchor = regexp.MustCompile(`(?i)<a\s[^>]*>`)

// Echoes notices a "next" link that goes on for ever: a run of pages that
// differ in nothing but the numbers in their links to each other. The zero
// value is ready for concurrent use.
type Echoes struct {
	mu   sync.Mutex
	runs map[string]run // by the URL that is to come next
}

type run struct {
	digest uint64
	length int
}

// Endless is told of a page of whose links only next is new, and reports
// whether to stop there.
func (e *Echoes) Endless(page string, content []byte, links []string, next string) bool {
	own := shape(page)
	if shape(next) != own {
		return false
	}
	table := crc64.MakeTable(crc64.ECMA)
	digest := crc64.Checksum(anchor.ReplaceAll(content, nil), table)
	for _, link := range links {
		if shape(link) != own {
			digest = crc64.Update(digest, table, []byte(link))
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	r := e.runs[page]
	delete(e.runs, page)
	if r.digest != digest {
		r = run{digest: digest}
	}
	if r.length++; r.length >= MaxEchoes {
		return true
	}
	if e.runs == nil {
		e.runs = map[string]run{}
	}
	e.runs[next] = r
	return false
}

func shape(abs string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return -1
		}
		return r
	}, abs)
}
