"""Follow every link from the URL given, with Scrapy."""

import sys
from collections.abc import Iterator

from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcess
from scrapy.http import TextResponse


class Links(Spider):
    name = "links"

    def parse(self, response: TextResponse) -> Iterator[Request]:
        for href in response.xpath("//a/@href").getall():
            yield response.follow(href)


process = CrawlerProcess(
    {
        "CONCURRENT_REQUESTS": 16,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
        "DOWNLOAD_DELAY": 0,
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
    }
)
process.crawl(Links, start_urls=sys.argv[1:])
process.start()
