package main

import (
	"context"
	"fmt"
	"net/http"

	"github.com/gocolly/colly/v2"

	"github.com/reelin-dev/reelin/spider"
)

func crawlAs(name, url string) error {
	switch name {
	case "colly":
		return crawlWithColly(url)
	case "library":
		return crawl(url, spider.Config{})
	case "queue":
		return fillQueue(url)
	}
	return fmt.Errorf("unknown crawler %q", name)
}

// crawlWithColly gives Colly enough idle connections to keep all of its own.
func crawlWithColly(url string) error {
	c := colly.NewCollector(colly.Async())
	c.WithTransport(&http.Transport{MaxIdleConnsPerHost: connections})
	if err := c.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: connections}); err != nil {
		return err
	}
	c.OnHTML("a[href]", func(e *colly.HTMLElement) {
		_ = e.Request.Visit(e.Attr("href")) // A repeat is an error to Colly.
	})
	defer c.Wait()
	return c.Visit(url)
}

func crawl(url string, cfg spider.Config) error {
	cfg.Seeds, cfg.AllowPrivate, cfg.HostConcurrency = []string{url}, true, connections
	c, err := spider.New(cfg)
	if err != nil {
		return err
	}
	return c.Run(context.Background())
}

// fillQueue fetches the listings and leaves what they link to in the queue.
func fillQueue(url string) error {
	queue := spider.NewQueue()
	if err := crawl(url, spider.Config{Queue: queue, Quota: spider.Quota{URLs: 1 + listings}}); err != nil {
		return err
	}
	stats, err := spider.Summarize(context.Background(), queue)
	if n := stats.Count[spider.Queued]; err == nil && n != queuedURLs {
		return fmt.Errorf("%d URLs are queued, not %d", n, queuedURLs)
	}
	return err
}
