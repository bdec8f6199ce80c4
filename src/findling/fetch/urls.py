"""One spelling for each web address, so that a page has one id.

The functions other than `normalise` take what it gives, and so can cut strings without parsing.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from string import ascii_letters, digits

from ada_url import join_url, normalize_url

_TRACKING = re.compile(
    r"(utm_\w+|mtm_\w+|pk_(campaign|kwd|source|medium)|mc_[ce]id|_ga|_gl|_hsenc|_hsmi|mkt_tok"
    r"|(fb|g|d|y|ms|tt|tw)clid|msclkid|[gw]braid|igshid|phpsessid|jsessionid)(=|$)",
    re.IGNORECASE,
)
_SESSION = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = frozenset(ascii_letters + digits + "-._~")
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")
_ROOTED = re.compile(r"/|https?://")
_RELATIVE = re.compile(r"((?:\.\./)*)([\w.][^:]*)")
_LONGEST_REMEMBERED = 500


def resolve(address: str, base: str | None = None) -> str | None:
    """The absolute URL that a browser would ask for, less credentials; None if not HTTP(S)."""
    try:
        url = normalize_url(address) if base is None else join_url(base, address)
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")):
        return None
    if "@" in url and "@" in host_of(url):
        url = _CREDENTIALS.sub("", url, count=1)
    return url.partition("#")[0]


def normalise(address: str, base: str | None = None) -> str | None:
    """Resolve an address, and drop what only tracks the visitor."""
    url = resolve(address, base)
    if url is None:
        return None
    if "%" in url or ";" in url:
        path, mark, query = _ESCAPE.sub(_respell, url).partition("?")
        if (respelt := _SESSION.sub("", path) + mark + query) != url:
            url = resolve(respelt) or url  # `..;jsessionid=1` has become a step up.
    url, _, query = url.partition("?")
    if query:
        query = "&".join(pair for pair in query.split("&") if pair and not _TRACKING.match(pair))
    return f"{url}?{query}" if query else url


def normalise_all(addresses: Iterable[str], base: str) -> list[str | None]:
    """Normalise a page's links. Most are a menu's, and were met on another page of the site."""
    folder = base[: base.partition("?")[0].rindex("/") + 1]
    return [
        (len(address) <= _LONGEST_REMEMBERED and _from_folder(address, folder))
        or normalise(address, base)
        for address in addresses
    ]


def host_of(url: str) -> str:
    """The host, with its port unless that is the scheme's own."""
    return url.split("/", 3)[2]


def origin_of(url: str) -> str:
    return url[: url.index("/", len("https://"))]


def path_of(url: str) -> str:
    return url[url.index("/", len("https://")) :].partition("?")[0]


def is_within(path: str, top: str) -> bool:
    """Whether the path is `top` or below it. `/docs` and `/docs/` are the same top."""
    return f"{path}/".startswith(top.removesuffix("/") + "/")


def endpoint_of(url: str) -> tuple[str, int]:
    """The host's name or address, and the port, as a socket takes them."""
    host = host_of(url)
    name, colon, port = host.rpartition(":")
    if colon and port.isdigit():
        return name.strip("[]"), int(port)
    return host.strip("[]"), 443 if url.startswith("https:") else 80


@lru_cache(maxsize=20_000)
def _from_folder(address: str, folder: str) -> str | None:
    """None if the page's own name may matter. The higher the folder, the more pages share it."""
    if _ROOTED.match(address):
        rest, start = address, origin_of(folder) + "/"
    elif relative := _RELATIVE.fullmatch(address):
        origin = origin_of(folder)
        steps = relative[1].count("/")
        rest, start = relative[2], origin + folder[len(origin) :].rsplit("/", steps + 1)[0] + "/"
    else:
        return None
    return normalise(rest, start) if start == folder else _from_folder(rest, start)


def _respell(escape: re.Match[str]) -> str:
    """RFC 3986, section 6.2.2."""
    character = chr(int(escape[0][1:], 16))
    return character if character in _UNRESERVED else escape[0].upper()
