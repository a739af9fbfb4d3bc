#!/usr/bin/env python3
"""Crawl a paged listing with requests and Beautiful Soup.

Needs: pip install requests beautifulsoup4
Config: {"url": "address of the first listing page"}

The selectors fit the sample site of `reelin demo`. Change them for yours.
"""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urljoin

import requests
from bs4 import BeautifulSoup

CRAWLER_NAME = "CSS selectors"
CRAWLER_PROTOCOL = "crawler.v2"


class Page:
    def __init__(self, session: requests.Session, url: str) -> None:
        response = session.get(url, timeout=30)
        response.raise_for_status()
        self.url: str = response.url
        self.soup = BeautifulSoup(response.content, "html.parser")

    def texts(self, selector: str) -> list[str]:
        return [element.get_text(strip=True) for element in self.soup.select(selector)]

    def links(self, selector: str, attribute: str) -> list[str]:
        elements = self.soup.select(f"{selector}[{attribute}]")
        return [urljoin(self.url, str(element[attribute])) for element in elements]


def first(values: list[str]) -> str:
    return values[0] if values else ""


def video_pages(session: requests.Session, url: str) -> Iterator[str]:
    visited: set[str] = set()
    while url and url not in visited:
        visited.add(url)
        page = Page(session, url)
        yield from page.links("a.card", "href")
        url = first(page.links("a[rel=next]", "href"))


def describe(page: Page) -> dict[str, object]:
    return {
        "title": first(page.texts("h1")),
        "media_url": first(page.links("video", "src")),
        "thumbnail_url": first(page.links("video", "poster")),
        "detail_url": page.url,
        "author": first(page.texts(".author")),
        "description": first(page.texts(".description")),
        "tags": page.texts(".tags li"),
        "duration_seconds": first(page.texts(".duration")),  # "0:08" is understood
        "published_at": first(page.texts("time")),
    }


def emit(kind: str, **fields: object) -> None:
    print(json.dumps({"type": kind, **fields}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", type=Path, required=True)
    job = json.loads(parser.parse_args().job.read_text(encoding="utf-8"))
    if "url" not in job["config"]:
        sys.exit("""Name the site: --config '{"url": "https://example.org/videos"}'""")
    seen = set(Path(job["seen_source_ids_file"]).read_text(encoding="utf-8").splitlines())
    session = requests.Session()  # takes the crawler's proxy from the environment
    # Some sites tie a link to the browser that asked for it.
    headers = {"User-Agent": session.headers["User-Agent"]}

    checked = emitted = 0
    for url in video_pages(session, job["config"]["url"]):
        checked += 1
        source_id = url.rstrip("/").rpartition("/")[2]
        if source_id not in seen:
            seen.add(source_id)
            try:
                emit("item", source_id=source_id, headers=headers, **describe(Page(session, url)))
                emitted += 1
            except requests.RequestException as error:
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
