package notify_test

import (
	"errors"
	"io"
	"math/rand"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"strings"
	"testing"
	"testing/quick"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/notify"
)

const hush = "hush0hush0hush"

var examples = map[string]string{
	"https://ntfy.sh/" + hush:                                    "ntfy ntfy.sh",
	"ntfy://:" + hush + "@push.example.org/a":                    "ntfy push.example.org",
	"https://Discord.com/api/webhooks/1/" + hush:                 "discord Discord.com",
	"https://hooks.slack.com/services/A/B/" + hush:               "slack hooks.slack.com",
	"slack://chat.example.org:8065/hooks/" + hush:                "slack chat.example.org:8065",
	"telegram://123:" + hush + "@telegram?chat=-100":             "telegram api.telegram.org",
	"smtp://me:" + hush + "@example.org?to=me@example.org":       "email example.org:587",
	"SMTPS://me:" + hush + "@example.org/?to=a@b.org,%20c@d.org": "email example.org:465",
}

func TestEachURLNamesItsServiceAndHost(t *testing.T) {
	for link, want := range examples {
		service, err := notify.Parse(link)
		require.NoError(t, err, link)
		assert.Equal(t, want, service.Name()+" "+service.Host())
	}
}

func TestABadURLIsExplainedAndNotRepeated(t *testing.T) {
	for link, want := range map[string]string{
		hush:                               "ntfy topic",
		"pigeon://example.org/" + hush:     "ntfy topic",
		"https://:" + hush + "@ntfy.sh/":   "no topic",
		"discord://" + hush + "@123":       "whole webhook URL",
		"ntfy://a.org/b?scheme=" + hush:    "http or https",
		"telegram://1:" + hush + "@a":      "one chat",
		"smtp://me:" + hush + "/@a.org":    "%2F",
		"smtp://me:" + hush + "@a.org":     "recipients",
		"smtp://a.org:0?to=a@b.org":        "port",
		"smtp://a.org?to=" + hush:          "not an e-mail address",
		"smtp://a.org?to=a@b%0D%0ABcc:c@d": "not an e-mail address",
		strings.Repeat("a", 8001):          "8000",
	} {
		_, err := notify.Parse(link)
		require.ErrorContains(t, err, want, link)
		assert.NotContains(t, err.Error(), hush)
	}
}

// keepsItsPassword holds for any URL: neither what is shown of it nor its error has its password.
func keepsItsPassword(scheme, rest string) bool {
	service, err := notify.Parse(scheme + "://1:" + hush + "@example.org" + rest)
	if err != nil {
		return !strings.Contains(err.Error(), hush)
	}
	return !strings.Contains(service.Host(), hush)
}

func TestNoURLGivesItsPasswordAway(t *testing.T) {
	schemes := []string{"https", "ntfy", "discord", "slack", "telegram", "smtp", "other"}
	rests := []string{"", "/", "/a?chat=", "?to=", "?to=a@b.org&from=", "/a?scheme=", ":"}
	require.NoError(t, quick.Check(func(s, r uint8, tail string) bool {
		return keepsItsPassword(schemes[int(s)%len(schemes)], rests[int(r)%len(rests)]+tail)
	}, &quick.Config{MaxCount: 500, Rand: rand.New(rand.NewSource(1))}))
}

func FuzzParse(f *testing.F) {
	f.Add("smtp", "?to=a@b.org")
	f.Add("telegram", "?chat=1&scheme=http")
	f.Fuzz(func(t *testing.T, scheme, rest string) {
		if !strings.Contains(scheme+rest, hush) && !strings.ContainsAny(scheme, ":/") {
			assert.True(t, keepsItsPassword(scheme, rest))
		}
	})
}

func awkwardDigest() notify.Message {
	m := notify.Writer{PagesURL: "https://videos.example.org/"}.Digest(model.Digest{Count: 3, Videos: []model.DigestVideo{
		{Title: "@everyone <!channel> **Möwe** [a](b)\r\n.\r\nBcc: x@example.org\u202e"}, {Title: strings.Repeat("鳥", 500)},
	}})
	m.Title += " über"
	return m
}

func TestEachChatServiceGetsTitlesAsText(t *testing.T) {
	var last *http.Request
	var body string
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		text, _ := io.ReadAll(r.Body)
		last, body = r, string(text)
	}))
	defer server.Close()
	host, m := server.Listener.Addr().String(), awkwardDigest()
	send := func(link string) gjson.Result {
		require.NoError(t, notify.Send(t.Context(), link, m, true))
		return gjson.Parse(body)
	}

	send("http://:" + hush + "@" + host + "/topic")
	assert.Equal(t, "The library has 3 new videos:\n• @everyone <!channel> **Möwe** [a](b) . Bcc: x@example.org\n• "+
		strings.Repeat("鳥", 39)+"…\nand 1 more.", body)
	title, err := new(mime.WordDecoder).DecodeHeader(last.Header.Get("Title"))
	require.NoError(t, err)
	_, token, _ := last.BasicAuth()
	assert.Equal(t, []string{"reelin: 3 new videos über", "https://videos.example.org/", hush}, []string{title, last.Header.Get("Click"), token})

	discord := send("discord://" + host + "/api/webhooks/1/a?scheme=http&thread_id=7")
	assert.Equal(t, "/api/webhooks/1/a?thread_id=7", last.RequestURI)
	assert.Contains(t, discord.Get("content").Str, `\<!channel\> \*\*Möwe\*\* \[a\](b)`)
	assert.Equal(t, "[]", discord.Get("allowed_mentions.parse").Raw)

	slack := send("slack://" + host + "/services/a?scheme=http")
	assert.Contains(t, slack.Get("text").Str, "&lt;!channel&gt; **Möwe**")
	assert.Equal(t, "false", slack.Get("mrkdwn").Raw)

	telegram := send("telegram://12:a-B@" + host + "?chat=-100&scheme=http")
	assert.Equal(t, "/bot12:a-B/sendMessage", last.RequestURI)
	assert.Equal(t, "-100", telegram.Get("chat_id").Str)
	assert.Equal(t, m.Title+"\n"+m.Body+"\n"+m.Link, telegram.Get("text").Str)
	assert.False(t, telegram.Get("parse_mode").Exists())
}

func TestARefusalIsAnErrorThatKeepsTheURLSecret(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "30")
		http.Error(w, r.RequestURI, http.StatusTooManyRequests)
	}))
	link := server.URL + "/" + hush
	err := notify.Send(t.Context(), link, awkwardDigest(), true)
	require.EqualError(t, err, "the receiver answered 429 Too Many Requests")
	wait, _ := fault.AsWait(err)
	assert.Equal(t, 30*time.Second, wait.For)
	assert.ErrorIs(t, notify.Send(t.Context(), link, awkwardDigest(), false), httpx.ErrPrivateAddress)

	server.Close()
	err = notify.Send(t.Context(), link, awkwardDigest(), true)
	require.Error(t, err)
	assert.NotContains(t, err.Error(), hush)
}

// mailbox is an SMTP session that takes the password hush, and repeats any other.
type mailbox struct {
	to      []string
	letters chan string
}

func (*mailbox) AuthMechanisms() []string             { return []string{sasl.Plain} }
func (*mailbox) Mail(string, *smtp.MailOptions) error { return nil }
func (*mailbox) Reset()                               {}
func (*mailbox) Logout() error                        { return nil }

func (*mailbox) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, password string) error {
		if password != hush {
			return errors.New("wrong password " + password)
		}
		return nil
	}), nil
}

func (m *mailbox) Rcpt(to string, _ *smtp.RcptOptions) error {
	m.to = append(m.to, to)
	return nil
}

func (m *mailbox) Data(r io.Reader) error {
	text, err := io.ReadAll(r)
	m.letters <- string(text)
	return err
}

func TestMail(t *testing.T) {
	box := &mailbox{letters: make(chan string, 1)}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return box, nil }))
	server.AllowInsecureAuth = true
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	rest, m := "@"+listener.Addr().String()+"?to=me+reelin@example.org,you@example.org", awkwardDigest()

	require.NoError(t, notify.Send(t.Context(), "smtp://me:"+hush+rest, m, true))
	letter, err := mail.ReadMessage(strings.NewReader(<-box.letters))
	require.NoError(t, err)
	assert.Equal(t, []string{"me+reelin@example.org", "you@example.org"}, box.to)
	subject, err := new(mime.WordDecoder).DecodeHeader(letter.Header.Get("Subject"))
	require.NoError(t, err)
	assert.Equal(t, m.Title, subject)
	text, err := io.ReadAll(quotedprintable.NewReader(letter.Body))
	require.NoError(t, err)
	assert.Equal(t, m.Body+"\n\n"+m.Link, strings.TrimSpace(strings.ReplaceAll(string(text), "\r\n", "\n")))

	err = notify.Send(t.Context(), "smtp://me:not-the-password"+rest, m, true)
	require.ErrorContains(t, err, "wrong password")
	assert.NotContains(t, err.Error(), "not-the-password")
	assert.ErrorIs(t, notify.Send(t.Context(), "smtp://me:"+hush+rest, m, false), httpx.ErrPrivateAddress)
	assert.ErrorContains(t, notify.Send(t.Context(), "smtps://me:"+hush+rest, m, true), "TLS handshake")
}
