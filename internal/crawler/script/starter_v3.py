#!/usr/bin/env python3
"""A reelin crawler. Make discover and resolve fit your site; the rest can stay.

    reelin check THIS_FILE --config '{"url": "https://example.org/videos"}'
    reelin crawl THIS_FILE --config '{"url": "https://example.org/videos"}' --target 10

As written, it takes each link of the page at url, and of the pages after it
(rel="next"), for a video's page, and takes the video that plays there.
"""

from __future__ import annotations

import argparse
import json
import sys
from html.parser import HTMLParser
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.error import HTTPError
from urllib.parse import unquote, urldefrag, urljoin, urlsplit
from urllib.request import urlopen

CRAWLER_NAME = "My site"
CRAWLER_PROTOCOL = "crawler.v3"
# The site's listings. job["feed_id"] is the one that the user has picked.
CRAWLER_FEEDS = '[{"id": "all", "label": "All videos", "default": true}]'

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".m3u8")
HTTP_ERRORS = {401: "auth_required", 404: "not_found", 410: "not_found", 429: "rate_limited"}


def discover(job: dict[str, Any], cursor: str | None, limit: int) -> dict[str, Any]:
    """List up to limit videos, without fetching their pages."""
    if "url" not in job["config"]:
        raise ValueError("""give the listing with --config '{"url": "https://…"}'""")
    # A cursor is any text. This one is a page, and how many of its links are done.
    url, done = json.loads(cursor) if cursor else (job["config"]["url"], 0)
    page = Page(url)
    items = [
        {
            "discovery_key": link,
            # It must be the same in every run. The site's own id is best.
            "source_id": urlsplit(link)._replace(scheme="", netloc="").geturl(),
            "locator": {"url": link},  # whatever resolve needs
        }
        for link in page.links[done : done + limit]
    ]
    if done + limit < len(page.links):
        return {"items": items, "next_cursor": json.dumps([url, done + limit])}
    return {"items": items, "next_cursor": json.dumps([page.next, 0]) if page.next else None}


def resolve(candidate: dict[str, Any]) -> dict[str, Any]:
    """Find one video's link. It is downloaded at once, and asked for again if it expires."""
    url = candidate["locator"]["url"]
    title = unquote(PurePosixPath(urlsplit(url).path).stem) or "Untitled"
    media_url = url
    if not urlsplit(url).path.lower().endswith(VIDEO_SUFFIXES):
        page = Page(url)
        if not page.video:
            raise LookupError(f"{url} plays no video")
        title, media_url = page.title.strip() or title, page.video
    return {
        "discovery_key": candidate["discovery_key"],
        "source_id": candidate["source_id"],
        "title": title,
        "media": {"type": "url", "url": media_url, "headers": {"Referer": url}},
        "detail_url": url,
        # Optional: thumbnail (like media), author, tags, description,
        # duration_seconds, published_at.
    }


class Page(HTMLParser):
    """A page's title, its video, its links within the site, and the page after it."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self.title = self.video = self.next = ""
        self.links: list[str] = []
        self.in_title = False
        print(f"fetching {url}", file=sys.stderr)  # stderr is the log
        with urlopen(url, timeout=30) as response:  # uses the crawler's proxy
            self.url: str = response.url
            charset = response.headers.get_content_charset("utf-8")
            self.feed(response.read().decode(charset, "replace"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.in_title = tag == "title" and not self.title
        named = dict(attrs)
        link = urldefrag(urljoin(self.url, named.get("href") or named.get("src") or "")).url
        if link == self.url:
            return
        if named.get("rel") == "next":
            self.next = link
        elif tag in ("video", "source"):
            self.video = self.video or link
        elif tag == "a" and link.startswith(urljoin(self.url, "/")) and link not in self.links:
            self.links.append(link)

    def handle_data(self, data: str) -> None:
        if self.in_title:
            self.title, self.in_title = data, False


def describe(error: Exception, scope: str) -> dict[str, Any]:
    """Tell reelin what went wrong, and whether asking again may help."""
    told: dict[str, Any] = {
        "scope": scope,
        "code": "parse_failed",
        "message": str(error),
        "retryable": False,
    }
    if isinstance(error, HTTPError):
        told["code"] = HTTP_ERRORS.get(error.code, "source_unavailable")
        told["retryable"] = error.code == 429 or error.code >= 500
        if error.headers.get("Retry-After", "").isdigit():
            told["retry_after_seconds"] = int(error.headers["Retry-After"])
    elif isinstance(error, OSError):
        told.update(code="source_unavailable", retryable=True)
    return told


def answer(job: dict[str, Any], command: dict[str, Any]) -> dict[str, Any]:
    try:
        if command["type"] == "discover":
            return {"type": "page", **discover(job, command["cursor"], command["limit"])}
        if command["type"] == "resolve":
            return {"type": "item", **resolve(command["candidate"])}
    except (OSError, LookupError, ValueError) as error:
        scope = "item" if command["type"] == "resolve" else "source"
        return {"type": "error", **describe(error, scope)}
    return {"type": "stopped"}


def serve(job: dict[str, Any]) -> None:
    """Answer one command a line. Nothing else may go to stdout."""
    for line in sys.stdin:
        command = json.loads(line)
        print(json.dumps({"request_id": command["request_id"], **answer(job, command)}), flush=True)
        if command["type"] == "stop":
            return


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=CRAWLER_NAME)
    parser.add_argument("--job", type=Path, required=True)
    try:
        serve(json.loads(parser.parse_args().job.read_text(encoding="utf-8")))
    except KeyboardInterrupt:  # the run was paused or cancelled
        sys.exit(0)
