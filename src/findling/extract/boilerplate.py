"""Finds a page's main content. In doubt it keeps: losing real text is worse than keeping a menu."""

from selectolax.lexbor import LexborNode


def main_content(body: LexborNode) -> list[LexborNode]:
    for node in body.css("nav, [role=navigation]"):
        node.decompose(recursive=False)
    return [body.css_first("main, [role=main]") or body]
