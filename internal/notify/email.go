package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/reelin-dev/reelin/internal/httpx"
)

const (
	submissionPort  = "587"
	implicitTLSPort = "465"
	maxRecipients   = 20
)

// email is a mail server, and who writes to whom through it.
type email struct {
	host        string
	port        int
	implicitTLS bool
	login       *url.Userinfo
	from        string
	to          []string
}

func (email) Name() string { return "email" }

func (e email) Host() string { return net.JoinHostPort(e.host, strconv.Itoa(e.port)) }

func parseEmail(u *url.URL) (Service, error) {
	port := cmp.Or(u.Port(), submissionPort)
	if u.Scheme == "smtps" {
		port = cmp.Or(u.Port(), implicitTLSPort)
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return nil, errors.New("its port must be from 1 to 65535")
	}
	// In an address, a plus is a plus.
	query, err := url.ParseQuery(strings.ReplaceAll(u.RawQuery, "+", "%2B"))
	if err != nil {
		return nil, errors.New("what follows its ? cannot be read; write several addresses with commas between them")
	}
	e := email{
		host: u.Hostname(), port: int(number), implicitTLS: u.Scheme == "smtps" || port == implicitTLSPort, login: u.User,
		to: listed(query, "to", "toaddresses"),
	}
	if len(e.to) == 0 || len(e.to) > maxRecipients {
		return nil, fmt.Errorf("it needs 1 to %d recipients, as in smtp://USER:PASSWORD@HOST?to=you@example.org", maxRecipients)
	}
	e.from = cmp.Or(query.Get("from"), query.Get("fromaddress"), e.to[0])
	if _, err := e.letter(Message{}); err != nil {
		return nil, err
	}
	return e, nil
}

func (e email) letter(m Message) (*mail.Msg, error) {
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if letter.To(e.to...) != nil {
		return nil, errors.New("its to= has something that is not an e-mail address")
	}
	if letter.From(e.from) != nil {
		return nil, errors.New("its from= is not an e-mail address")
	}
	letter.Subject(m.Title)
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	letter.SetBodyString(mail.TypeTextPlain, strings.TrimSpace(m.Body+"\n\n"+m.Link))
	return letter, nil
}

func (e email) send(ctx context.Context, m Message, allowPrivate bool) error {
	letter, err := e.letter(m)
	if err != nil {
		return err
	}
	client, err := mail.NewClient(e.host, e.options(allowPrivate)...)
	if err != nil {
		return fmt.Errorf("prepare to send mail: %w", err)
	}
	session, err := client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return fmt.Errorf("connect to the mail server: %w", err)
	}
	// The letter is taken or not by now, and a failed goodbye must not send it twice.
	defer func() { _ = client.CloseWithSMTPClient(session) }()
	if err := client.SendWithSMTPClient(session, letter); err != nil {
		return fmt.Errorf("the mail server did not take the message: %w", err)
	}
	return nil
}

func (e email) options(allowPrivate bool) []mail.Option {
	dialer := httpx.NewDialer(allowPrivate, nil)
	dial := dialer.DialContext
	if e.implicitTLS {
		dial = (&tls.Dialer{NetDialer: dialer}).DialContext
	}
	options := []mail.Option{
		mail.WithTLSPolicy(mail.TLSOpportunistic), mail.WithPort(e.port), mail.WithTimeout(sendTimeout),
		mail.WithDialContextFunc(dial), mail.WithoutNoop(), mail.WithoutRset(),
	}
	if e.login == nil {
		return options
	}
	// Both ways refuse to send a password in the clear, except to this machine.
	password, _ := e.login.Password()
	return append(options, mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin),
		mail.WithUsername(e.login.Username()), mail.WithPassword(password))
}
