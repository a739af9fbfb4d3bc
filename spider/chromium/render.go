package chromium

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/spider"
)

const (
	pollEvery      = 50 * time.Millisecond
	captureTimeout = 20 * time.Second
	maxScreens     = 100
	maxPixels      = 16384
	maxCharacters  = 32 << 20
)

type renderer struct {
	*Browser
	opts Options
}

func (r *renderer) Render(ctx context.Context, p *spider.Page, rt http.RoundTripper) error {
	select {
	case r.tabs <- struct{}{}:
		defer func() { <-r.tabs }()
	case <-ctx.Done():
		return ctx.Err()
	}
	process, err := r.running()
	if err != nil {
		return err
	}
	tab, closeTab := chromedp.NewContext(process, chromedp.WithNewBrowserContext())
	defer closeTab()
	defer context.AfterFunc(ctx, closeTab)()
	defer time.AfterFunc(startTimeout+r.opts.Timeout+captureTimeout, closeTab).Stop()

	t, err := intercept(ctx, tab, p, rt, r.opts.LoadMedia)
	if err != nil {
		return fmt.Errorf("open a tab: %w", err)
	}
	err = r.behave(tab, p.URL, t)
	if t.served() {
		err = errors.Join(err, r.capture(tab, p))
	}
	t.finish(p)
	return err
}

// A step is one thing done to a page. Its name completes "could not".
type step struct {
	name string
	do   func(context.Context) error
}

func (r *renderer) behave(tab context.Context, url string, t *traffic) error {
	ctx, cancel := context.WithTimeout(tab, r.opts.Timeout)
	defer cancel()
	for _, s := range r.steps(url, t) {
		err := s.do(ctx)
		if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("could not %s within %s", s.name, r.opts.Timeout)
		}
		if err != nil {
			return fmt.Errorf("could not %s: %w", s.name, err)
		}
		t.rest(ctx, longRest)
	}
	return nil
}

func (r *renderer) steps(url string, t *traffic) []step {
	steps := []step{{"load the page", func(ctx context.Context) error {
		result, err := chromedp.Call(ctx, page.Navigate, page.NavigateParams{URL: url})
		if err == nil && result.ErrorText != "" {
			err = errors.New(result.ErrorText)
		}
		if err != nil {
			return err
		}
		return until(`location.href != "about:blank" && document.readyState != "loading"`)(ctx)
	}}}
	o := r.opts
	if o.WaitFor != "" {
		steps = append(steps, step{"find " + o.WaitFor, until("document.querySelector(" + quote(o.WaitFor) + ")")})
	}
	if o.WaitUntil != "" {
		// A name that the page has yet to define is no mistake.
		guarded := "(() => { try { return (" + o.WaitUntil + "\n) } catch { return false } })()"
		steps = append(steps, step{"see " + o.WaitUntil + " come true", until(guarded)})
	}
	if o.Scroll {
		steps = append(steps, step{"scroll to the end", t.scroll})
	}
	for _, selector := range o.Click {
		click := "for (const e of document.querySelectorAll(" + quote(selector) + "))" +
			` e.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true, view: window}))`
		steps = append(steps, step{"click " + selector, run(click)})
	}
	if o.Script != "" {
		steps = append(steps, step{"run the script", run(o.Script)})
	}
	if o.Wait > 0 {
		steps = append(steps, step{"wait", func(ctx context.Context) error { return httpx.Sleep(ctx, o.Wait) }})
	}
	return steps
}

func quote(s string) string {
	literal, _ := json.Marshal(s) // Any string can be encoded.
	return string(literal)
}

func evaluate[T any](ctx context.Context, expr string) (T, error) {
	return chromedp.Run(ctx, chromedp.Evaluate[T](expr, chromedp.EvalAwaitPromise))
}

func run(script string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := evaluate[bool](ctx, "(async () => {"+script+"\n})().then(() => true)")
		return err
	}
}

func until(expr string) func(context.Context) error {
	return func(ctx context.Context) error {
		for {
			ok, err := evaluate[bool](ctx, "!!("+expr+")")
			// Other errors pass: they come while one document replaces another.
			if _, threw := errors.AsType[*chromedp.ExceptionError](err); ok || threw {
				return err
			}
			if err := httpx.Sleep(ctx, pollEvery); err != nil {
				return err
			}
		}
	}
}

func (t *traffic) scroll(ctx context.Context) error {
	const down = `(() => { const y = scrollY; scrollBy({top: innerHeight, behavior: "instant"});
		return new Promise(done => requestAnimationFrame(() => done(scrollY > y))) })()`
	for screens, stuck := 0, false; screens < maxScreens; screens++ {
		moved, err := evaluate[bool](ctx, down)
		if err != nil || !moved && stuck {
			return err
		}
		if stuck = !moved; stuck {
			t.rest(ctx, longRest)
		} else {
			t.rest(ctx, shortRest)
		}
	}
	return nil
}

func (r *renderer) capture(tab context.Context, p *spider.Page) error {
	ctx, cancel := context.WithTimeout(tab, min(captureTimeout, r.opts.Timeout))
	defer cancel()
	type snapshot struct {
		HTML   string  `json:"html"`
		Width  float64 `json:"width"`
		Height float64 `json:"height"`
	}
	s, err := evaluate[snapshot](ctx, fmt.Sprintf(`(() => {
		const root = document.documentElement, html = root.outerHTML;
		if (html.length > %[1]d) throw "it has more than %[1]d characters";
		return {html: (document.doctype ? "<!DOCTYPE html>" : "") + html.toWellFormed(),
			width: innerWidth, height: Math.max(root.scrollHeight, innerHeight)} })()`, maxCharacters))
	if err != nil {
		return fmt.Errorf("could not read the rendered page: %w", err)
	}
	p.SetText(s.HTML)
	if !r.opts.Screenshot {
		return nil
	}
	shot, err := chromedp.Call(ctx, page.CaptureScreenshot, page.CaptureScreenshotParams{
		CaptureBeyondViewport: new(true),
		Clip:                  &page.Viewport{Width: min(s.Width, maxPixels), Height: min(s.Height, maxPixels), Scale: 1},
	})
	if err != nil {
		return fmt.Errorf("could not take a screenshot: %w", err)
	}
	p.Screenshot = shot.Data
	return nil
}
