"""`python -m benchmarks.web.sites PORT (manuals FOLDER | feeds COUNT)` serves on loopback."""

import asyncio
import sys
from ipaddress import IPv4Address
from pathlib import Path
from urllib.parse import quote

import uvloop
from aiohttp import web

from benchmarks import corpora
from benchmarks.cache import debian
from benchmarks.options import sample
from benchmarks.programs import LOOPBACK

POSTS = 15
LATENCY_SECONDS = 0.1


def blog_hosts(count: int) -> list[str]:
    """Linux gives the whole of 127.0.0.0/8 to loopback."""
    return [str(IPv4Address("127.0.1.1") + number) for number in range(count)]


def manuals(root: Path) -> web.Application:
    """The folder's pages, and at / a list of them all, so that any crawler can reach each."""
    pages = {f"/{path.relative_to(root)}": path.read_bytes() for path in corpora.files(root)}
    links = "".join(f'<li><a href="{quote(path)}">{path}</a>' for path in pages)
    pages["/"] = f"<!doctype html><title>Manuals</title><ul>{links}</ul>".encode()

    async def page(request: web.Request) -> web.Response:
        return _html(pages[request.path]) if request.path in pages else web.Response(status=404)

    application = web.Application()
    application.router.add_get("/{path:.*}", page)
    return application


def blogs(hosts: list[str]) -> web.Application:
    """A feed on each host, whose posts are pages of the four manuals, no page used twice."""
    package, inside = corpora.JAVA_MANUAL
    pool = corpora.files(corpora.manuals()) + corpora.files(debian(package) / inside, "*.html")
    pages = iter(sample(pool, POSTS * len(hosts)))
    posts = {host: [next(pages).read_bytes() for _ in range(POSTS)] for host in hosts}

    async def answer(request: web.Request) -> web.Response:
        await asyncio.sleep(LATENCY_SECONDS)
        if request.path == "/feed.xml":
            return web.Response(text=_feed(request.host), content_type="application/rss+xml")
        if (number := request.path.removeprefix("/posts/")).isdigit():
            return _html(posts[request.url.host][int(number)])
        return web.Response(status=404)

    application = web.Application()
    application.router.add_get("/{path:.*}", answer)
    return application


def _feed(host: str) -> str:
    items = "".join(
        f"<item><title>Post {number}</title><link>http://{host}/posts/{number}</link>"
        f"<description>The start of post {number}.</description></item>"
        for number in range(POSTS)
    )
    return f'<rss version="2.0"><channel><title>{host}</title>{items}</channel></rss>'


def _html(body: bytes) -> web.Response:
    return web.Response(body=body, content_type="text/html", charset="utf-8")


def main(port: str, kind: str, argument: str) -> None:
    hosts = blog_hosts(int(argument)) if kind == "feeds" else []
    application = blogs(hosts) if kind == "feeds" else manuals(Path(argument))
    # LOOPBACK comes last: once it answers, all of them do.
    addresses, loop = [*hosts, LOOPBACK], uvloop.new_event_loop()
    web.run_app(application, host=addresses, port=int(port), access_log=None, loop=loop)


if __name__ == "__main__":
    main(*sys.argv[1:])
