"""`python -m benchmarks.web.spider URL`: Scrapy fetches and parses a site, and keeps nothing."""

import sys
from collections.abc import Iterator

from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse

SETTINGS = {
    "CONCURRENT_REQUESTS_PER_DOMAIN": 8,
    "DOWNLOAD_DELAY": 0,
    "COOKIES_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "METAREFRESH_ENABLED": False,
    "LOG_LEVEL": "ERROR",
}


class Site(Spider):
    name = "site"
    pages = 0

    def __init__(self, root: str) -> None:
        super().__init__()
        self.root = root
        self.start_urls = [root]
        self.seen = {root}

    def parse(self, response: HtmlResponse) -> Iterator[Request]:
        Site.pages += 1
        response.xpath("string(//body)").get()
        # Several times quicker than LinkExtractor and a Request for each repeated link.
        for href in {href.partition("#")[0] for href in response.selector.root.xpath("//a/@href")}:
            url = response.urljoin(href)
            if url.startswith(self.root) and url not in self.seen:
                self.seen.add(url)
                yield Request(url)


if __name__ == "__main__":
    process = CrawlerProcess(SETTINGS)
    process.crawl(Site, sys.argv[1])
    process.start()
    print(Site.pages)
