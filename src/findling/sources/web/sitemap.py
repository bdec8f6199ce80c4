"""Sitemaps (sitemaps.org): lists of pages or of other sitemaps, as XML or text, maybe gzipped."""

import re
import zlib
from html import unescape

from findling.extract import Reason
from findling.fetch.messages import Refusal, Response
from findling.fetch.urls import normalise, origin_of
from findling.sources.web.scope import Scope
from findling.sources.web.visit import Outcome, Record, Stamp, Visit

MAX_BYTES = 100 * 1024 * 1024
"""Twice what the protocol allows, after decompression."""

_GZIP = b"\x1f\x8b"
_ROOT = re.compile(r"<(?:\w{1,20}:)?(urlset|sitemapindex)\b")
_LOCATION = re.compile(r"<(?:(?!image:)\w{1,20}:)?loc>\s*+(?:<!\[CDATA\[([^<]*?)\]\]>|([^<]+))")
_LINE = re.compile(r"^https?://\S+", re.MULTILINE)


def sitemaps_of(response: Response, scope: Scope) -> list[str]:
    """Those that robots.txt names, or else the usual places."""
    origin = origin_of(response.url)
    usual = ("/sitemap.xml", f"{scope.top.removesuffix('/')}/sitemap.xml")
    return list(filter(None, (normalise(url, origin) for url in response.sitemaps or usual)))


def is_sitemap(body: bytes) -> bool:
    return _ROOT.search(body[:1024].decode(errors="replace")) is not None


def read_sitemap(visit: Visit, body: bytes, stamp: Stamp) -> Outcome:
    outcome = Outcome.of(visit)
    if body.startswith(_GZIP):
        try:
            body = zlib.decompressobj(wbits=31).decompress(body, MAX_BYTES + 1)
        except zlib.error as error:
            return outcome.skip(visit, Reason.DAMAGED, str(error))
    if len(body) > MAX_BYTES:
        return outcome.skip(visit, Refusal.TOO_LARGE, f"a sitemap may have {MAX_BYTES >> 20} MiB")
    text = body.decode("utf-8-sig", errors="replace")  # The protocol allows no other encoding.
    if root := _ROOT.search(text):
        # Only whole references: a bare `&copy=1` is a parameter.
        written = [
            literal or re.sub(r"&#?\w+;", lambda reference: unescape(reference[0]), escaped)
            for literal, escaped in _LOCATION.findall(text)
        ]
    else:
        written = _LINE.findall(text)
    urls = list(filter(None, (normalise(address, stamp.validators.url) for address in written)))
    if root and root[1] == "sitemapindex":
        outcome.sitemaps = urls
    else:
        outcome.pages = urls
    outcome.records.append(Record(visit.url, None, stamp))
    return outcome
