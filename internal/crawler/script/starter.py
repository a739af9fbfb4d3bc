#!/usr/bin/env python3
"""A reelin crawler. Make find_videos fit your site; the rest can stay.

    reelin check THIS_FILE --config '{"url": "https://example.org/videos"}'
    reelin crawl THIS_FILE --config '{"url": "https://example.org/videos"}' --target 10

As written, it takes the videos that one page shows or links to. Without a url
it makes one sample clip, so that you can try it at once.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import subprocess
import sys
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import urlopen

CRAWLER_NAME = "My site"
CRAWLER_PROTOCOL = "crawler.v2"

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".m3u8")


def find_videos(page_url: str) -> Iterator[dict[str, object]]:
    """Yield one dict a video, fetching pages only as they are needed."""
    page = VideoLinks()
    with urlopen(page_url, timeout=30) as response:  # uses the crawler's proxy
        page_url = response.url
        page.feed(response.read().decode(response.headers.get_content_charset("utf-8"), "replace"))
    print(f"{page_url}: {len(page.links)} videos", file=sys.stderr)  # stderr is the log

    for link in page.links:
        media_url = urljoin(page_url, link)
        yield {
            # It must be the same in every run. The site's own id is best.
            "source_id": hashlib.sha256(media_url.encode()).hexdigest()[:24],
            "title": unquote(PurePosixPath(urlsplit(media_url).path).stem) or "Untitled",
            "media_url": media_url,
            "detail_url": page_url,  # also sent as the Referer
            # Optional: thumbnail_url, author, tags, category, description,
            # duration_seconds, published_at, quality, headers.
        }


class VideoLinks(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.links: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        link = dict(attrs).get("href" if tag == "a" else "src")
        if link and (tag in ("video", "source") or is_video(link)):
            self.links.append(link)


def is_video(link: str) -> bool:
    return link.partition("?")[0].partition("#")[0].lower().endswith(VIDEO_SUFFIXES)


def sample_video(output_dir: Path) -> Iterator[dict[str, object]]:
    """Yield a file of the script's own, which must be inside output_dir."""
    print("No url in --config: making a sample clip.", file=sys.stderr)
    path = output_dir / "sample.mp4"
    pattern = ["-f", "lavfi", "-i", "testsrc2=size=320x180:duration=6"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *pattern, str(path)], check=True)
    yield {"source_id": "sample", "title": "Sample clip", "media_local_file": str(path)}


def emit(kind: str, **fields: object) -> None:
    """Print one event. Nothing else may go to stdout."""
    print(json.dumps({"type": kind, **fields}), flush=True)


def crawl(job: dict[str, Any]) -> None:
    seen = set(Path(job["seen_source_ids_file"]).read_text(encoding="utf-8").splitlines())
    url = job["config"].get("url")
    checked = emitted = 0
    for video in find_videos(url) if url else sample_video(Path(job["output_dir"])):
        checked += 1
        source_id = str(video["source_id"])
        if source_id not in seen:
            seen.add(source_id)
            emit("item", **video)
            emitted += 1
        emit("progress", checked=checked, emitted=emitted)
        if emitted >= job["candidate_budget"]:
            break
    emit("done", stats={"checked": checked, "emitted": emitted})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=CRAWLER_NAME)
    parser.add_argument("--job", type=Path, required=True)
    try:
        crawl(json.loads(parser.parse_args().job.read_text(encoding="utf-8")))
    except KeyboardInterrupt:  # reelin has what it needs
        sys.exit(0)
