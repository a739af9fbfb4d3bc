"""The yt-dlp plugin through which reelin gives commands to a running yt-dlp.

Given the URL "reelin:serve", it reads one command a line from descriptor 3 and
writes one answer a line to descriptor 4, both in JSON. The commands are the
public methods of Server. Everything is decided in Go, apart from what needs
yt-dlp's own objects.
"""

from __future__ import annotations

import copy
import json
import os
import sys
import time
from itertools import islice
from typing import Any, Dict, Iterator

from yt_dlp import YoutubeDL
from yt_dlp.extractor.common import InfoExtractor
from yt_dlp.networking.exceptions import HTTPError
from yt_dlp.utils import (
    ContentTooShortError,
    DownloadCancelled,
    ExtractorError,
    GeoRestrictedError,
    PlaylistEntries,
    UnsupportedError,
    UserNotLive,
    sanitize_url,
)

Info = Dict[str, Any]

COMMANDS_FD, ANSWERS_FD = 3, 4
MAX_REFERRALS = 20
MAX_AVAILABILITY_WAIT_SECONDS = 120

REFERRALS = ("url", "url_transparent")
LISTS = ("playlist", "multi_video", "compat_list")
# What a video inside a list takes from the list, as in YoutubeDL.
INHERITED = ("extractor", "extractor_key", "webpage_url")
# Large, and not wanted in Go.
BULKY = (
    *("entries", "formats", "requested_formats", "fragments", "thumbnails", "comments"),
    *("subtitles", "automatic_captions", "requested_subtitles", "heatmap"),
)
# Options that would take yt-dlp past reelin's proxy.
REFUSED_OPTIONS = {
    "proxy": "--proxy",
    "geo_verification_proxy": "--geo-verification-proxy",
    "enable_file_urls": "--enable-file-urls",
}
# The protocols that go through an HTTP proxy. RTMP, RTSP and WebSockets do not.
PROXIED = ("http", "https", "m3u8", "m3u8_native", "http_dash_segments", "f4m", "ism")
# Fields of a format that only yt-dlp's own downloaders act on.
SPECIAL = (
    *("request_data", "impersonate", "downloader_options", "hls_aes"),
    *("hls_media_playlist_data", "extra_param_to_segment_url", "extra_param_to_key_url"),
)
# The kinds of subtitles that reelin reads, the most wanted last.
SUBTITLE_KINDS = ("dfxp", "ttml", "ssa", "ass", "srt", "vtt")


class Refusal(Exception):
    """A failure whose kind is known without reading its message."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Entry:
    """A URL, or one entry of a list."""

    def __init__(self, listed: Info, parent: Entry | None) -> None:
        self.listed = listed
        self.parent = parent
        # The video or list that it leads to, until its links have been handed out.
        self.opened: Info | None = None if listed.get("_type") in REFERRALS else listed
        # Of a list: its remaining entries, and how many have been given.
        self.children: Iterator[Info] | None = None
        self.given = 0


class Server:
    def __init__(self, ydl: YoutubeDL) -> None:
        self._ydl = ydl
        self._entries: list[Entry] = []
        # The video that was resolved last, and its chosen formats.
        self._video: Info = {}
        self._parts: list[Info] = []

    def start(self) -> Info:
        params = self._ydl.params
        for name, option in REFUSED_OPTIONS.items():
            if params.get(name) not in (None, False):
                raise Refusal("option", option)
        params.update(
            proxy=os.environ["http_proxy"],
            ignoreerrors=False,
            extract_flat="in_playlist",
            lazy_playlist=True,
            skip_unavailable_fragments=False,
            allow_unplayable_formats=False,
        )
        self._selector = self._ydl.format_selector or self._ydl.build_format_selector("bv*+ba/b")
        return {}

    def match(self, urls: list[str]) -> Info:
        """Says which URLs have an extractor of their own. It makes no request."""
        extractors = [self._extractor({"url": url}) for url in urls]
        return {"matches": [bool(ie and is_for_a_site(ie)) for ie in extractors]}

    def add(self, url: str) -> Info:
        """Makes an entry of a URL. It makes no request."""
        return self._new_entry({"_type": "url", "url": url}, None)

    def open(self, handle: int) -> Info:
        """Finds out whether an entry is a video or a list."""
        return self._describe(handle, self._open(self._entries[handle]))

    def next(self, handle: int) -> Info:
        """Returns the next entry of a list, or nothing at its end."""
        entry = self._entries[handle]
        if entry.children is None:
            entry.children = islice(self._children(self._open(entry)), entry.given, None)
        try:
            child = next(entry.children, None)
        except Exception:
            # A generator that has failed is over, so another try starts from the top.
            entry.children = entry.opened = None
            raise
        if child is None:
            return {}
        entry.given += 1
        return self._new_entry(child, entry)

    def resolve(self, handle: int, max_height: int) -> Info:
        """Chooses a video's formats. Asked again, it gets fresh links."""
        entry = self._entries[handle]
        info = self._open(entry)
        entry.opened = None
        check_available(info)
        self._parts = []

        def select(context: Info) -> Iterator[Info]:
            formats = within_height(proxied(context["formats"]), max_height)
            for choice in self._selector({**context, "formats": formats}):
                self._parts = with_every_language(choice, formats)
                yield choice

        self._ydl.format_selector = select
        self._video = video = self._ydl.process_ie_result(copy.copy(info), download=False)
        if not self._parts:
            raise Refusal("filtered", "yt-dlp's own options leave it out")
        if self._parts[0].get("vcodec") == "none":
            raise Refusal("no_picture", "it has only sound")
        # Some sites refuse a link until an advert would have ended.
        delay = max(part.get("available_at") or 0 for part in self._parts) - time.time()
        time.sleep(min(max(delay, 0), MAX_AVAILABILITY_WAIT_SECONDS))

        params = self._ydl.params
        return {
            "info": slim(video),
            "parts": [self._part(part) for part in self._parts],
            "hand_picked": bool(params.get("format") or params.get("format_sort")),
            "thumbnail": self._link({"url": video.get("thumbnail")}),
            "subtitles": [{**self._link(sub), **sub} for sub in subtitles(video)],
        }

    def fetch(self, part: int, path: str) -> Info:
        """Downloads one format of the video that was resolved last."""
        # The video has the chosen formats' fields too, which must not mix with this one's.
        wanted = ("id", "title", "duration", "section_start", "section_end", *INHERITED)
        about = {name: self._video[name] for name in wanted if name in self._video}
        succeeded, _ = self._ydl.dl(path, {**about, **self._parts[part]})
        if not succeeded:
            raise Refusal("incomplete", "the download did not finish")
        return {}

    def _extractor(self, referral: Info) -> InfoExtractor | None:
        extractors = self._ydl._ies
        if referral.get("ie_key"):
            return extractors.get(referral["ie_key"])
        return next((ie for ie in extractors.values() if ie.suitable(referral["url"])), None)

    def _new_entry(self, listed: Info, parent: Entry | None) -> Info:
        self._entries.append(Entry(listed, parent))
        return self._describe(len(self._entries) - 1, listed)

    def _describe(self, handle: int, info: Info) -> Info:
        answer: Info = {"handle": handle, "info": slim(info), "kind": "video"}
        if info.get("_type") in LISTS:
            answer.update(kind="list", whole=isinstance(info.get("entries"), (list, tuple)))
        elif info.get("_type") in REFERRALS:
            ie = self._extractor(info)
            # An extractor's tests tell what it returns. Most plugins have none.
            leads_to_video = ie is not None and ie._RETURN_TYPE == "video"
            answer.update(kind="link_to_video" if leads_to_video else "link")
            if ie is not None:
                answer["info"]["extractor_key"] = ie.ie_key()
                answer["id_in_url"] = ie.get_temp_id(info["url"])
        return answer

    def _open(self, entry: Entry) -> Info:
        if entry.opened is None:
            entry.opened = self._extract(entry)
        return entry.opened

    def _extract(self, entry: Entry) -> Info:
        if entry.parent is None or entry.listed.get("_type") in REFERRALS:
            return self._follow(entry.listed)
        # It came whole within its list, so only a fresh list has fresh links.
        parent = self._extract(entry.parent)
        for child in self._children(parent) if parent.get("_type") in LISTS else [parent]:
            # The tabs of a channel share its id.
            if all(child.get(name) == entry.listed.get(name) for name in ("id", "title")):
                return child
        raise Refusal("gone", "it is no longer in its list")

    def _follow(self, info: Info) -> Info:
        """Follows referrals as YoutubeDL.process_ie_result does, but stops at a list."""
        for _ in range(MAX_REFERRALS):
            if info.get("_type") not in REFERRALS:
                return info
            url = sanitize_url(info["url"], scheme="https")
            target = self._ydl.extract_info(url, False, info.get("ie_key"), process=False)
            if not target:
                raise Refusal("filtered", "yt-dlp's own options leave it out")
            info = overlay(info, target) if info["_type"] == "url_transparent" else target
        raise ExtractorError(f"more than {MAX_REFERRALS} pages refer on to one another")

    def _children(self, playlist: Info) -> Iterator[Info]:
        inherited = {name: playlist[name] for name in INHERITED if name in playlist}
        for _, child in PlaylistEntries(self._ydl, playlist).get_requested_items():
            if child:
                yield child if child.get("_type") in REFERRALS else {**inherited, **child}

    def _link(self, source: Info) -> Info:
        url = source.get("url")
        if not url:
            return {}
        headers = {**self._ydl.params["http_headers"], **(source.get("http_headers") or {})}
        if url.startswith("http"):
            headers["Cookie"] = self._ydl.cookiejar.get_cookie_header(url)
        return {"url": url, "headers": {name: str(v) for name, v in headers.items() if v}}

    def _part(self, part: Info) -> Info:
        is_cut = self._video.get("section_start") or self._video.get("section_end")
        return {
            **self._link(part),
            **{name: part.get(name) for name in ("protocol", "manifest_url", "language", "acodec")},
            "special": bool(is_cut) or any(part.get(name) for name in SPECIAL),
        }


def is_for_a_site(ie: InfoExtractor) -> bool:
    # KnownDRM and its like are there to refuse a site.
    return bool(ie.working()) and not ie.ie_key().startswith(("Generic", "Known"))


def overlay(outer: Info, inner: Info) -> Info:
    """Puts what an embedding page says over what its player says."""
    kept = {"_type", "url", "ie_key"}
    if not outer.get("section_end") and outer.get("section_start") is None:
        kept |= {"id", "extractor", "extractor_key"}
    merged = {**inner, **{k: v for k, v in outer.items() if v is not None and k not in kept}}
    if merged.get("_type") == "url":
        merged["_type"] = "url_transparent"
    return merged


def slim(info: Info) -> Info:
    fields = {k: v for k, v in info.items() if k not in BULKY and not k.startswith("__")}
    formats = info.get("formats") or []
    fields["formats"] = [{k: f.get(k) for k in ("url", "manifest_url")} for f in formats]
    return fields


def check_available(info: Info) -> None:
    status = info.get("live_status")
    if status == "is_upcoming":
        raise Refusal("upcoming", "it has not begun yet")
    if status == "is_live" or info.get("is_live"):
        raise Refusal("live", "it is a live stream that has not ended")
    if info.get("formats") or info.get("url"):
        return
    if status == "post_live":
        raise Refusal("upcoming", "its recording is not ready yet")
    if info.get("availability") == "needs_auth":
        raise Refusal("sign_in", "it is only for those who are signed in")
    if info.get("availability") in ("private", "premium_only", "subscriber_only"):
        raise Refusal("private", "it is " + info["availability"].replace("_", " "))


def proxied(formats: list[Info]) -> list[Info]:
    usable = [f for f in formats if f["protocol"] in PROXIED and f["url"].startswith("http")]
    if not usable:
        protocols = ", ".join(sorted({f["protocol"] for f in formats}))
        raise Refusal("protocol", f"it is not offered over HTTP, only as {protocols}")
    return usable


def within_height(formats: list[Info], max_height: int) -> list[Info]:
    """Keeps the sound, and the pictures that fit or else the smallest."""
    heights = [f["height"] for f in formats if f.get("height") and f.get("vcodec") != "none"]
    if not max_height or not heights:
        return formats
    limit = max(max_height, min(heights))
    return [f for f in formats if f.get("vcodec") == "none" or 0 < (f.get("height") or 0) <= limit]


def possible_renditions(picture: Info, formats: list[Info]) -> list[Info]:
    """Returns the sounds of an HLS stream that does not say whether its picture has any."""
    if picture.get("acodec") or not picture["protocol"].startswith("m3u8"):
        return []
    siblings = [f for f in formats if f.get("manifest_url") == picture.get("manifest_url")]
    return [f for f in siblings if f.get("vcodec") == "none"]


def with_every_language(choice: Info, formats: list[Info]) -> list[Info]:
    """Returns the picture, then the sound in each language if that comes apart."""
    chosen = choice.get("requested_formats") or [choice]
    picture, *sounds = sorted(chosen, key=lambda f: f.get("vcodec") == "none")
    sounds = sounds or possible_renditions(picture, formats)[-1:]
    main = sounds[0] if sounds else picture
    # Formats go from worst to best. Sound alone beats sound with a picture.
    with_sound = [f for f in formats if f.get("acodec") != "none" and f.get("language")]
    with_sound.sort(key=lambda f: f.get("vcodec") == "none")
    best = {f["language"]: f for f in with_sound}
    have = {f.get("language") for f in sounds or [picture]}
    others = [f for language, f in best.items() if language not in have]
    if not main.get("language"):
        # A whole video in a named language may well have the very same sound.
        others = [f for f in others if f.get("vcodec") == "none"]
    if others and not sounds and picture.get("acodec") != "none":
        sounds = [best.get(picture.get("language"), picture)]
    return [picture, *sounds, *others]


def subtitles(video: Info) -> Iterator[Info]:
    """Yields one for each language, and the automatic ones that the user's options ask for."""
    written = video.get("subtitles") or {}
    asked_for = video.get("requested_subtitles") or {}
    automatic = {k: v for k, v in (video.get("automatic_captions") or {}).items() if k in asked_for}
    for language, offers in {**automatic, **written}.items():
        readable = [s for s in offers if s.get("ext") in SUBTITLE_KINDS and not s.get("fragments")]
        if readable:
            best = sorted(readable, key=lambda s: SUBTITLE_KINDS.index(s["ext"]))[-1]
            yield {
                **{name: best.get(name) for name in ("url", "http_headers", "data")},
                "language": language,
                "label": best.get("name") if language in written else "automatic",
            }


ERROR_KINDS = (
    (GeoRestrictedError, "geo"),
    (UserNotLive, "upcoming"),
    (UnsupportedError, "no_extractor"),
    (DownloadCancelled, "filtered"),
    (ContentTooShortError, "incomplete"),
)


def describe_error(error: BaseException) -> Info:
    """Looks through an error's causes for what kind of failure it is."""
    answer: Info = {"message": str(error) or type(error).__name__}
    cause: BaseException | None = error
    for _ in range(MAX_REFERRALS):
        if isinstance(cause, Refusal):
            return {"message": str(cause), "kind": cause.kind}
        if isinstance(cause, HTTPError):
            answer.setdefault("status", cause.status)
        for error_type, kind in ERROR_KINDS:
            if isinstance(cause, error_type):
                answer.setdefault("kind", kind)
        if cause is not None:
            given = getattr(cause, "cause", None)
            cause = given if isinstance(given, BaseException) else cause.__context__
    return answer


def serve(server: Server) -> None:
    for descriptor in (COMMANDS_FD, ANSWERS_FD):
        os.set_inheritable(descriptor, False)
    with open(COMMANDS_FD, encoding="utf-8") as commands, open(ANSWERS_FD, "w") as answers:
        for line in commands:
            command = json.loads(line)
            try:
                answer = {"result": getattr(server, command["name"])(**command["args"])}
            except Exception as error:
                answer = {"error": describe_error(error)}
            # JSON has no NaN, so it becomes null.
            text = json.dumps(answer, default=str, skipkeys=True)
            answer = json.loads(text, parse_constant=lambda _: None)
            print(json.dumps(answer), file=answers, flush=True)


class ReelinIE(InfoExtractor):  # type: ignore[misc]
    IE_DESC = False
    _VALID_URL = "reelin:serve$"
    serving = False

    def _real_extract(self, url: str) -> None:
        if ReelinIE.serving:  # a site has linked to this URL
            raise UnsupportedError(url)
        ReelinIE.serving = True
        serve(Server(self._downloader))
        sys.exit(0)
