package notify

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// maxURLBytes is the limit that the API states.
const maxURLBytes = 8000

// A Service is somewhere that messages go. Its errors do not quote its URL.
type Service interface {
	// Name is "ntfy", "discord", "slack", "telegram" or "email".
	Name() string
	// Host is the only part of the URL that is no secret.
	Host() string
	send(ctx context.Context, m Message, allowPrivate bool) error
}

// knownHosts tells the service of a URL that was copied from it.
var knownHosts = map[string]string{
	"discord.com": "discord", "discordapp.com": "discord", "ptb.discord.com": "discord", "canary.discord.com": "discord",
	"hooks.slack.com": "slack", "hooks.slack-gov.com": "slack",
	"api.telegram.org": "telegram",
}

var errNoService = errors.New("it must be the address of an ntfy topic (https://ntfy.sh/TOPIC) or of a Discord or Slack webhook, " +
	"or start with ntfy://, discord://, slack://, telegram://, smtp:// or smtps://")

// Trim drops the blanks that pasted text brings, and a file's byte order mark.
func Trim(link string) string { return strings.Trim(link, " \t\r\n\ufeff") }

// Parse reads a notification's URL.
func Parse(link string) (Service, error) {
	if len(link) > maxURLBytes {
		return nil, fmt.Errorf("it is longer than %d bytes", maxURLBytes)
	}
	u, err := url.Parse(link)
	if err != nil {
		return nil, errors.New("it is not a URL; in a password, write / as %2F, ? as %3F, # as %23 and % as %25")
	}
	if u.Hostname() == "" {
		return nil, errNoService
	}
	switch u.Scheme {
	case "smtp", "smtps":
		return parseEmail(u)
	case "http", "https":
		name, known := knownHosts[strings.ToLower(u.Hostname())]
		if !known {
			name = "ntfy"
		}
		return parseChat(name, u)
	}

	name, query := u.Scheme, u.Query()
	switch u.Scheme = query.Get("scheme"); u.Scheme {
	case "":
		u.Scheme = "https"
	case "http", "https":
		query.Del("scheme")
		u.RawQuery = query.Encode()
	default:
		return nil, errors.New("its scheme= must be http or https")
	}
	return parseChat(name, u)
}

// listed returns the values of a query's keys, each of which may hold several
// with commas between them.
func listed(query url.Values, keys ...string) []string {
	var values []string
	for _, key := range keys {
		for value := range strings.SplitSeq(strings.Join(query[key], ","), ",") {
			if value = strings.TrimSpace(value); value != "" {
				values = append(values, value)
			}
		}
	}
	return values
}
