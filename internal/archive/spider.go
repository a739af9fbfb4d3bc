package archive

import (
	"errors"
	"strconv"

	"github.com/reelin-dev/reelin/spider"
)

// Watch logs every outcome of a crawl, and stores the screenshots of its
// rendered pages. The crawl's transport must come from [Writer.Wrap].
func (w *Writer) Watch(c *spider.Crawler) {
	c.On(func(e spider.Event) {
		if e.Page != nil && len(e.Page.Screenshot) > 0 {
			_ = w.Screenshot(e.URL, e.Page.Screenshot) // the writer remembers a failure
		}
		w.Log(lineOf(e.Result))
	}, spider.Outcomes()...)
}

func lineOf(r spider.Result) Line {
	line := Line{
		Status: statusOf(r), Size: r.WireSize, URL: r.URL, HopPath: r.Hops, Via: r.Via, MIME: r.MIME,
		Started: r.Started, DurationMS: r.Total().Milliseconds(), Seed: r.Seed,
	}
	if r.Err != nil {
		line.Error = r.Err.Error()
	}
	if r.Attempts > 1 {
		line.Annotations = append(line.Annotations, strconv.Itoa(r.Attempts)+"t")
	}
	return line
}

func statusOf(r spider.Result) int {
	switch {
	case r.Kind == spider.Disallowed:
		return StatusRobots
	case r.Kind == spider.OutOfScope:
		return StatusOutOfScope
	case r.Kind == spider.OverQuota:
		return StatusQuota
	case r.Kind == spider.DNSError:
		return StatusDNS
	case r.Kind == spider.ConnectError:
		return StatusConnect
	case r.Kind == spider.Timeout:
		return StatusTimeout
	case errors.Is(r.Err, spider.ErrPrivateAddress):
		return StatusBlocked
	case r.Kind == spider.ClientError:
		return FailureStatus(r.Err)
	case r.Code == 0:
		return StatusSkipped
	}
	return r.Code
}
