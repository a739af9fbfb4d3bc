"""A yt-dlp plugin for the site of package ytdlptest, which answers in yt-dlp's own terms."""

from __future__ import annotations

import itertools
from typing import Any, Iterator

from yt_dlp.extractor.common import InfoExtractor
from yt_dlp.utils import ExtractorError


class BirdsIE(InfoExtractor):  # type: ignore[misc]
    _VALID_URL = r"https?://[^/]+/birds/watch/(?P<id>[^/?]+)"

    def _real_extract(self, url: str) -> object:
        video_id = self._match_id(url)
        info = self._download_json(url, video_id)
        if "says" in info:
            raise ExtractorError(info["says"], expected=True)
        if "needs_login" in info:
            self.raise_login_required()
        if "countries" in info:
            self.raise_geo_restricted(countries=info["countries"])
        return {"id": video_id, "title": f"Bird {video_id}", **info}


class BirdsTabIE(InfoExtractor):  # type: ignore[misc]
    _VALID_URL = r"https?://[^/]+/birds/(?:channel|playlist)/(?P<id>[^/?]+)"

    def _real_extract(self, url: str) -> object:
        name = self._match_id(url)
        first = self._download_json(url, name)

        def entries() -> Iterator[Any]:
            page = first
            for number in itertools.count(1):
                yield from page["entries"]
                if not page["more"]:
                    return
                page = self._download_json(url, name, query={"page": number})

        return self.playlist_result(entries(), name, name)
