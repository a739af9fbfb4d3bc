package saved

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/problem"
)

const (
	refreshTimeout = 30 * time.Second
	// Each request makes Jellyfin begin its scan again, so while a run brings
	// videos it gets one in this time.
	refreshSpacing = 5 * time.Minute
	// busyRecheck is how soon to look whether that run has ended.
	busyRecheck = 10 * time.Second
)

var (
	jellyfinKey = regexp.MustCompile(`^[\w.~-]+$`)
	// pagesPath is what a browser's address bar adds to Jellyfin's address.
	pagesPath = regexp.MustCompile(`(/web(/index\.html)?)?/*$`)
)

// checkJellyfin tidies Jellyfin's address in a request, and takes the key out of it.
func checkJellyfin(old dbgen.Export, in model.ExportInput) (_ model.ExportInput, key string, err error) {
	address, key := strings.TrimSpace(optional.Value(in.JellyfinURL)), strings.TrimSpace(optional.Value(in.JellyfinKey))
	in.JellyfinURL, in.JellyfinKey = nil, nil
	if address == "" && key == "" {
		return in, "", nil
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" {
		return in, "", problem.Invalid("jellyfin_url", "give Jellyfin's address like http://localhost:8096, with no password or query")
	}
	address = u.Scheme + "://" + u.Host + pagesPath.ReplaceAllString(u.EscapedPath(), "")
	in.JellyfinURL = &address
	// A key goes only to the address that it was given for.
	if key == "" && address == optional.Value(old.Request.JellyfinURL) {
		key = old.JellyfinKey
	}
	if !jellyfinKey.MatchString(key) {
		return in, "", problem.Invalid("jellyfin_key", "Jellyfin needs an API key, of letters and digits: make one in its Dashboard, under API Keys")
	}
	return in, key, nil
}

// Refresh asks an export's Jellyfin to scan its libraries. A refusal is recorded
// on the export, and a later pass tries again.
func (e *Exports) Refresh(ctx context.Context, id string) error {
	row, err := e.row(ctx, id)
	if _, removed := problem.As(err); removed {
		return nil
	} else if err != nil {
		return err
	}
	saved, q := row.Export, e.queries()
	if saved.JellyfinKey == "" {
		return nil
	}
	busy, err := q.AnyRunIsRunning(ctx)
	if err != nil {
		return fmt.Errorf("look for runs under way: %w", err)
	}
	if busy && saved.RefreshedAt != nil && time.Since(*saved.RefreshedAt) < refreshSpacing {
		err = q.PutOffExportRefresh(ctx, "", busyRecheck.Seconds(), id)
	} else if refusal := requestScan(ctx, optional.Value(saved.Request.JellyfinURL), saved.JellyfinKey); refusal != nil {
		err = q.PutOffExportRefresh(ctx, refusal.Error(), retryEvery.Seconds(), id)
	} else {
		err = q.RecordExportRefresh(ctx, id)
	}
	if err != nil {
		return fmt.Errorf("record the refresh of export %s: %w", id, err)
	}
	return nil
}

// jellyfinClient may reach a private address, since the administrator gave it.
// The key follows no redirect and passes no proxy.
var jellyfinClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	Timeout:       refreshTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func requestScan(ctx context.Context, address, key string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address+"/Library/Refresh", nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", `MediaBrowser Token="`+key+`"`)
	resp, err := jellyfinClient.Do(req)
	if err != nil {
		return fmt.Errorf("cannot reach Jellyfin at %s: %w", address, errors.Unwrap(err))
	}
	defer resp.Body.Close()
	switch code := resp.StatusCode; {
	case code >= http.StatusOK && code < http.StatusMultipleChoices:
		return nil
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return fmt.Errorf("the key was refused by Jellyfin at %s (%d); give the export a new one", address, code)
	default:
		return fmt.Errorf("the answer from %s was %d %s; check that this is Jellyfin's address, with its base URL", address, code, http.StatusText(code))
	}
}
