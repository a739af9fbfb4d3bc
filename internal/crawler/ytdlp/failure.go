package ytdlp

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const (
	maxMessageBytes = 400
	// rateLimitWait is for a site that says to slow down and names no time.
	rateLimitWait = 30 * time.Second
)

// failure is a command's error, as the plugin describes it.
type failure struct {
	Message string
	// Kind is set where the error's type tells it, and Status where an HTTP answer caused it.
	Kind   string
	Status int

	// These are of the command's last request.
	network    error
	retryAfter time.Duration
}

var (
	// label matches "ERROR: [youtube] abc123: ", whose id could be any word.
	label = regexp.MustCompile(`^(ERROR: )?(\[[^\]]+\] (\S+: )?)?`)
	// advice matches what yt-dlp adds about its own options and its bug tracker.
	advice = regexp.MustCompile(`(?s)([.;]? *(please report this|Use --|You might want to use|It is recommended to use)| \(caused by ).*`)
	anyURL = regexp.MustCompile(`https?://\S+`)
)

// Error returns the site's or yt-dlp's own words, without a link's query.
func (f *failure) Error() string {
	text := advice.ReplaceAllString(label.ReplaceAllString(f.Message, ""), "")
	text = anyURL.ReplaceAllStringFunc(text, httpx.Redact)
	return textfile.Cut(strings.Join(strings.Fields(textfile.Clean(text)), " "), maxMessageBytes)
}

var reasonOfKind = map[string]fault.Reason{
	"upcoming":     fault.NotYetLive,
	"live":         fault.LiveStream,
	"private":      fault.Private,
	"sign_in":      fault.SignInNeeded,
	"geo":          fault.GeoBlocked,
	"gone":         fault.NotFound,
	"filtered":     fault.Filtered,
	"incomplete":   fault.Incomplete,
	"protocol":     fault.Unsupported,
	"no_picture":   fault.NotAVideo,
	"no_extractor": fault.NotAVideo,
}

// botCheck matches a site that doubts the visitor, and so will refuse every video.
var botCheck = regexp.MustCompile(`(?i)not a (ro)?bot|captcha`)

// reasonOfWords is needed since extractors raise one type of error for nearly
// everything. The first match counts: a private video's message also says to sign in.
var reasonOfWords = []struct {
	words  *regexp.Regexp
	reason fault.Reason
}{
	{regexp.MustCompile(`(?i)rate.?limit|too many requests`), fault.RateLimited},
	{botCheck, fault.SignInNeeded},
	{regexp.MustCompile(`\bDRM\b`), fault.DRM},
	{regexp.MustCompile(`(?i)\bprivate\b|members.only|channel's members|subscribers?.only|only .*(premium|subscribers)|protected by a password`), fault.Private},
	{regexp.MustCompile(`(?i)premieres? (in|on|at|will)|will (begin|start)|not (yet )?(started|begun)|not (yet|currently) (live|available)|not live yet|upcoming`), fault.NotYetLive},
	{regexp.MustCompile(`(?i)\b(sign|log)(ged|ed)?.?in\b|registered users|authenticat`), fault.SignInNeeded},
	{regexp.MustCompile(`(?i)geo.?(restrict|block)|in your (country|region)`), fault.GeoBlocked},
	{regexp.MustCompile(`(?i)video (is )?(unavailable|not found)|removed|deleted|no longer available|does not exist|terminated`), fault.NotFound},
	{regexp.MustCompile(`(?i)requested format is not available`), fault.Unsupported},
}

func (f *failure) reason() fault.Reason {
	// Where a request got no answer, yt-dlp saw only our proxy's.
	switch unanswered := f.network != nil && f.Kind == ""; {
	case errors.Is(f.network, httpx.ErrPrivateAddress):
		return fault.PrivateAddress
	case errors.Is(f.network, httpx.ErrPaused), f.Status == http.StatusTooManyRequests:
		return fault.RateLimited
	case unanswered:
		return fault.NetworkError
	}
	if reason, ok := reasonOfKind[f.Kind]; ok {
		return reason
	}
	words := anyURL.ReplaceAllString(f.Error(), "")
	// "Unable to download login page: HTTP Error 503" says no more than its status.
	if !strings.HasPrefix(words, "Unable to download") {
		for _, rule := range reasonOfWords {
			if rule.words.MatchString(words) {
				return rule.reason
			}
		}
	}
	switch {
	case f.Status == http.StatusUnauthorized:
		return fault.SignInNeeded
	case f.Status == http.StatusNotFound, f.Status == http.StatusGone:
		return fault.NotFound
	case f.Status != 0:
		return fault.HTTPError
	case strings.Contains(f.Message, "Use --cookies"), strings.Contains(f.Message, "Use --username"):
		return fault.SignInNeeded
	}
	return fault.SourceError
}

func (f *failure) fault() error {
	switch reason := f.reason(); {
	case f.network != nil && (reason == fault.PrivateAddress || reason == fault.NetworkError || reason == fault.RateLimited):
		return fault.New(reason, "%.300s", textfile.Clean(f.network.Error()))
	case reason == fault.SignInNeeded:
		return fault.New(reason, "the site wants a sign-in, so give it cookies (--cookies); yt-dlp says: %s", f)
	case reason == fault.SourceError:
		return fault.New(reason, "yt-dlp says: %s; a newer yt-dlp may do better", f)
	default:
		return fault.New(reason, "yt-dlp says: %s", f)
	}
}

// halt returns the error that ends a round for a fault.
func halt(err error) *protocol.Halt {
	h := &protocol.Halt{Ending: protocol.GaveUp, Message: err.Error()}
	if f, ok := fault.As(err); ok {
		h.Reason = f.Reason
	}
	return h
}

// forListing turns a command's error into one that a [protocol.Listing] returns.
func forListing(err error) error {
	if c, ok := errors.AsType[*crash](err); ok {
		if c.hung {
			return &protocol.Halt{Ending: protocol.TimedOut, Message: c.message}
		}
		return &protocol.Halt{Ending: protocol.Failed, Message: c.message}
	}
	f, ok := errors.AsType[*failure](err)
	if !ok {
		return err
	}
	switch reason := f.reason(); {
	case errors.Is(f.network, httpx.ErrCoordinator):
		return f.network
	case reason == fault.RateLimited:
		return &protocol.Again{After: f.wait(), Err: halt(f.fault())}
	case reason == fault.SignInNeeded && botCheck.MatchString(f.Error()):
		return halt(f.fault())
	case reason == fault.NetworkError && !httpx.Permanent(f.network), reason == fault.HTTPError && httpx.PassingStatus(f.Status):
		return &protocol.Again{After: f.retryAfter, Err: f.fault()}
	}
	return f.fault()
}

// wait returns how long a site that limits its rate is left alone.
func (f *failure) wait() time.Duration {
	if pause, ok := errors.AsType[*httpx.PauseError](f.network); ok {
		return pause.Left
	}
	if f.retryAfter > 0 {
		return f.retryAfter
	}
	return rateLimitWait
}
