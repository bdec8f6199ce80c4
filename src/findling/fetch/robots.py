"""What a site asks of crawlers: robots.txt (RFC 9309) and the X-Robots-Tag header."""

import time
from collections.abc import Iterable

from protego import Protego

AGENT = "Findling"
MAX_BYTES = 1024 * 1024
"""Rules past this are ignored, as section 2.5 allows from 500 KiB."""

_LIFETIME = 24 * 3600
_OUTAGE_LIFETIME = 300
_DIRECTIVES_WITH_VALUES = ("max-", "unavailable_after")


class Robots:
    """The rules of one origin. With an `outage`, they are unknown and nothing may be fetched."""

    def __init__(self, content: bytes = b"", *, outage: str = "", agent: str = AGENT) -> None:
        if len(content) > MAX_BYTES:
            content = content[:MAX_BYTES].rpartition(b"\n")[0]  # Half a rule is another rule.
        self._rules = Protego.parse(content.decode("utf-8-sig", errors="replace"))
        self._agent = agent
        self.outage = outage
        self.delay = self._rules.crawl_delay(agent) or 0.0
        self.sitemaps = tuple(self._rules.sitemaps)
        self.expires = time.time() + (_OUTAGE_LIFETIME if outage else _LIFETIME)

    def allows(self, url: str) -> bool:
        return not self.outage and self._rules.can_fetch(url, self._agent)


def header_directives(headers: Iterable[str]) -> set[str]:
    """The X-Robots-Tag directives for all crawlers or for this one, as in `findling: noindex`."""
    directives = set()
    for header in headers:
        ours = True
        for part in header.lower().split(","):
            agent, colon, directive = (word.strip() for word in part.rpartition(":"))
            if colon and not agent.startswith(_DIRECTIVES_WITH_VALUES):
                ours = agent == AGENT.lower()
            if ours:
                directives.add(directive)
    return directives
