#!/usr/bin/env python3
"""Crawl the sample site of `reelin demo`, with the standard library alone.

Config: {"url": "address of the first listing page"}
"""

from __future__ import annotations

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import OpenerDirector, ProxyHandler, build_opener

CRAWLER_NAME = "Demo site"
CRAWLER_PROTOCOL = "crawler.v2"


class Page(HTMLParser):
    """The links and <meta> properties of one page."""

    def __init__(self, web: OpenerDirector, url: str) -> None:
        super().__init__()
        self.url = url
        self.videos: dict[str, str] = {}  # source id -> its page
        self.next_url = ""
        self.meta: dict[str, list[str]] = defaultdict(list)
        with web.open(url, timeout=30) as response:
            self.feed(response.read().decode())

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attr = defaultdict(str, {name: value or "" for name, value in attrs})
        if tag == "meta":
            self.meta[attr["property"] or attr["name"]].append(attr["content"])
        elif tag == "a" and attr["data-id"]:
            self.videos[attr["data-id"]] = urljoin(self.url, attr["href"])
        elif tag == "a" and attr["rel"] == "next":
            self.next_url = urljoin(self.url, attr["href"])

    def first(self, name: str) -> str | None:
        return next(iter(self.meta[name]), None)


def listed(web: OpenerDirector, url: str) -> Iterator[tuple[str, str]]:
    """Yield each video's id and page, fetching listing pages only as needed."""
    while url:
        page = Page(web, url)
        print(f"{url}: {len(page.videos)} videos", file=sys.stderr)
        yield from page.videos.items()
        url = page.next_url


def emit(kind: str, **fields: object) -> None:
    print(json.dumps({"type": kind, **fields}), flush=True)


def emit_video(source_id: str, page: Page) -> None:
    emit(
        "item",
        source_id=source_id,
        title=page.first("og:title"),
        media_url=page.first("og:video"),
        thumbnail_url=page.first("og:image"),
        # The site refuses hotlinks. reelin sends this page as the Referer.
        detail_url=page.url,
        description=page.first("og:description"),
        author=page.first("author"),
        tags=page.meta["video:tag"],
        duration_seconds=page.first("video:duration"),
        published_at=page.first("video:release_date"),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", type=Path, required=True)
    job = json.loads(parser.parse_args().job.read_text(encoding="utf-8"))
    if "url" not in job["config"]:
        sys.exit("""Name the site: --config '{"url": "http://127.0.0.1:PORT/"}'""")
    seen = set(Path(job["seen_source_ids_file"]).read_text(encoding="utf-8").splitlines())
    proxy = job["network"].get("proxy_url")
    web = build_opener(ProxyHandler({"http": proxy, "https": proxy} if proxy else {}))

    checked = emitted = 0
    for source_id, url in listed(web, job["config"]["url"]):
        checked += 1
        if source_id not in seen:
            seen.add(source_id)
            try:
                emit_video(source_id, Page(web, url))
                emitted += 1
            except OSError as error:
                print(f"{url}: {error}", file=sys.stderr)
        emit("progress", checked=checked, emitted=emitted, message=source_id)
        if emitted >= job["candidate_budget"]:
            break
    emit("done", stats={"checked": checked, "emitted": emitted})


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:  # reelin has what it needs
        sys.exit(0)
