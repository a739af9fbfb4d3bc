// Package domainscan finds out which domains of a list are up, and which well-known
// URIs they have.
package domainscan

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"

	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const (
	// MaxListBytes is the largest list. It holds over ten million domains.
	MaxListBytes = 256 << 20
	maxWarnings  = 1000
	maxHostBytes = 1024
	padding      = " \t\"'\u00a0\u200b\ufeff"
)

// List is a list of domains, cleaned.
type List struct {
	// Domains are lower-case ASCII, each once and in the file's order. One may
	// have a port.
	Domains []string
	// Warnings name the lines that were left out.
	Warnings []string
}

// ParseList reads domains or URLs, one a line or in a column of a CSV. It skips
// a header, comments and repeats, and fails only if no domain is left.
func ParseList(data []byte) (List, error) {
	if len(data) > MaxListBytes {
		return List{}, fmt.Errorf("the list is larger than the limit of %d MiB; split it", MaxListBytes>>20)
	}
	text := textfile.Normalize(data) // a stray byte spoils its own line only
	p := listParser{seen: map[string]struct{}{}}
	for line := range strings.Lines(string(text)) {
		p.number++
		p.read(strings.ToValidUTF8(line, "\uFFFD"))
	}
	if len(p.Domains) == 0 {
		if err := textfile.Check(text); err != nil {
			return List{}, fmt.Errorf("the list holds no domain: %w", err)
		}
	}
	switch {
	case len(p.Domains) == 0 && p.bad > 0:
		return List{}, fmt.Errorf("the list holds no domain: %s", p.Warnings[0])
	case len(p.Domains) == 0:
		return List{}, errors.New("the list holds no domain; write one a line, such as example.com")
	case p.bad > maxWarnings:
		p.Warnings = append(p.Warnings, fmt.Sprintf("%d more lines are not domains", p.bad-maxWarnings))
	}
	return p.List, nil
}

type listParser struct {
	List
	seen        map[string]struct{}
	number, bad int
	// A header of several columns fixes the separator and the column.
	separator string
	column    int
}

var (
	columnName       = regexp.MustCompile(`(?i)^(domain|host|site|website|url|uri|fqdn)s?([ _-]?names?)?$`)
	spreadsheetError = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?])"?[,;\t]`)
)

func (p *listParser) read(line string) {
	line = strings.TrimRight(line, "\n")
	for _, mark := range []string{" #", "\t#"} {
		line, _, _ = strings.Cut(line, mark)
	}
	bare := strings.Trim(line, padding+",;|\x1a")
	comment := (strings.HasPrefix(bare, "#") && !spreadsheetError.MatchString(bare)) || strings.HasPrefix(bare, "// ")
	if bare == "" || comment || strings.HasPrefix(bare, "sep=") {
		return
	}
	separator := p.separator
	if i := strings.IndexAny(line, ",;\t|"); separator == "" && i >= 0 {
		separator = line[i : i+1]
	}
	cells := split(line, separator)
	if len(p.Domains) == 0 && p.readHeader(cells, separator) {
		return
	}
	if p.separator != "" && p.column < len(cells) {
		cells = cells[p.column : p.column+1]
	}
	found := false
	for _, cell := range cells {
		domain, ok := parseDomain(cell)
		if _, repeat := p.seen[domain]; ok && !repeat {
			p.seen[domain] = struct{}{}
			p.Domains = append(p.Domains, domain)
		}
		found = found || ok
	}
	if found {
		return
	}
	p.bad++
	if p.bad <= maxWarnings {
		p.Warnings = append(p.Warnings, fmt.Sprintf("line %d: %.100q is not a domain", p.number, bare))
	}
}

// readHeader reports whether the cells are a header, and if so takes its column.
func (p *listParser) readHeader(cells []string, separator string) bool {
	column := slices.IndexFunc(cells, columnName.MatchString)
	if column < 0 || slices.ContainsFunc(cells, func(cell string) bool { _, ok := parseDomain(cell); return ok }) {
		return false
	}
	p.separator, p.column = separator, column
	return true
}

// split cuts a line at the separators outside double quotes.
func split(line, separator string) []string {
	var cells []string
	start, quoted := 0, false
	for i := 0; i <= len(line); i++ {
		switch {
		case i == len(line) || !quoted && line[i:i+1] == separator:
			cells = append(cells, strings.Trim(line[start:i], padding))
			start = i + 1
		case line[i] == '"':
			quoted = !quoted
		}
	}
	return cells
}

// parseDomain returns the host of a domain or a URL, with its port unless that
// is the default.
func parseDomain(text string) (string, bool) {
	scheme, rest, isURL := strings.Cut(text, "://")
	switch {
	case !isURL:
		rest = strings.TrimPrefix(text, "//")
	case !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https"):
		return "", false
	}
	if i := strings.IndexAny(rest, "/?#"); i >= 0 {
		rest = rest[:i]
	}
	u, err := url.Parse("//" + strings.TrimPrefix(rest, "*."))
	if err != nil || len(rest) > maxHostBytes {
		return "", false
	}
	if isEmail := u.User != nil && !isURL; isEmail {
		return "", false
	}
	host, ok := hostName(u.Hostname())
	if u.Port() == "" {
		return host, ok
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	if port != 80 && port != 443 {
		host += ":" + strconv.FormatUint(port, 10)
	}
	return host, ok && err == nil && port != 0
}

func hostName(name string) (string, bool) {
	if addr, err := netip.ParseAddr(name); err == nil {
		if addr.Is6() {
			return "[" + addr.String() + "]", addr.Zone() == ""
		}
		return addr.String(), true
	}
	name, err := hostProfile.ToASCII(name)
	name = strings.TrimSuffix(name, ".")
	return name, err == nil && len(name) <= 253 && (hostPattern.MatchString(name) || name == "localhost")
}

var (
	// hostProfile maps names as browsers do, which allow "_" and "ab--c".
	hostProfile = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))
	hostPattern = regexp.MustCompile(`^(?:[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?\.)+[a-z][a-z0-9-]{1,62}$`)
)
