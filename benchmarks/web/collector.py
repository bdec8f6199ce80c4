"""`python -m benchmarks.web.collector FEED_LIST`: a plain script collects every post's text."""

import asyncio
import sys
from pathlib import Path
from xml.etree import ElementTree

import aiohttp
from bs4 import BeautifulSoup


async def fetch(session: aiohttp.ClientSession, url: str) -> str:
    async with session.get(url, raise_for_status=True) as response:
        return await response.text()


async def post_text(session: aiohttp.ClientSession, url: str) -> str:
    return BeautifulSoup(await fetch(session, url), "lxml").get_text(" ")


async def feed_texts(session: aiohttp.ClientSession, url: str) -> list[str]:
    links = ElementTree.fromstring(await fetch(session, url)).iterfind("channel/item/link")
    return await asyncio.gather(*(post_text(session, link.text) for link in links))


async def main(feed_list: str) -> None:
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout()) as session:
        urls = Path(feed_list).read_text().split()
        feeds = await asyncio.gather(*(feed_texts(session, url) for url in urls))
    print(sum(map(len, feeds)))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
