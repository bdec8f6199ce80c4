"""Which addresses belong to a site, and which look like a trap."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Self

from findling.fetch.urls import host_of, is_within, path_of

MAX_URL_CHARACTERS = 2000
MAX_SEGMENTS = 30
MAX_PARAMETERS = 20
MAX_REPEATS = 3
"""Of one path segment or one parameter's name."""

_FILE_NAME = re.compile(
    r"[^@~].*\.([sx]?html?|php\d?|[aj]spx?|cfm|cgi|md|txt|xml|json|gz|pdf|epub|rtf|od[tsp]"
    r"|(doc|xls|ppt)x?)",
    re.IGNORECASE,
)
_MEDIA_SUFFIX = re.compile(
    r"png|jpe?g|gif|webp|avif|svgz?|ico|bmp|tiff?|heic|psd|css|woff2?|[ot]tf|eot"
    r"|mp[34]|m4[av]|aac|og[agv]|opus|flac|wav|mov|avi|mkv|webm|wmv|mpe?g"
    r"|wasm|exe|msi|dmg|pkg|deb|rpm|apk|iso|img|whl|jar",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Scope:
    """A host, by HTTP or HTTPS, from one path down."""

    host: str
    top: str

    @classmethod
    def around(cls, start: str, whole_site: bool) -> Self:
        path = "/" if whole_site else path_of(start)
        folder, _, name = path.rpartition("/")
        return cls(host_of(start), f"{folder}/" if _FILE_NAME.fullmatch(name) else path)

    def __contains__(self, url: str) -> bool:
        return host_of(url) == self.host and is_within(path_of(url), self.top)

    def __str__(self) -> str:
        return self.host + self.top


def is_media(url: str) -> bool:
    """Whether the name alone shows that there is no text to be had."""
    return _MEDIA_SUFFIX.fullmatch(path_of(url).rpartition(".")[2]) is not None


def misshapen(url: str) -> str | None:
    """The limit that this address is past, as those are that a page makes from its own."""
    if len(url) > MAX_URL_CHARACTERS:
        return f"more than {MAX_URL_CHARACTERS:,} characters"
    segments = path_of(url).split("/")[1:]
    if len(segments) > MAX_SEGMENTS:
        return f"more than {MAX_SEGMENTS} path segments"
    parameters = [pair.partition("=")[0] for pair in url.partition("?")[2].split("&")]
    if len(parameters) > MAX_PARAMETERS:
        return f"more than {MAX_PARAMETERS} parameters"
    for kind, names in (("path segment", segments), ("parameter", parameters)):
        if len(names) > MAX_REPEATS:
            ((name, count),) = Counter(names).most_common(1)
            if count > MAX_REPEATS:
                return f"the {kind} {name!r} more than {MAX_REPEATS} times"
    return None
