"""After any history of changes to a site and stopped crawls, an updated index equals a fresh one.

FINDLING_HISTORIES sets how many histories there are.
"""

import os
import random

import pytest
from crawl.server import Reply, page, redirect
from extract.samples import zipped
from histories import WORDS, assert_alike, stopping_after, work_in_process

from findling import Library

HISTORIES = int(os.environ.get("FINDLING_HISTORIES", "3"))
PATHS = [f"/{number}" for number in range(8)]


def answer(chance, path):
    def words():
        return " ".join(chance.choices(WORDS, k=3))

    def text(head=""):
        links = (f'<a href="{to}">{words()}</a> ' for to in chance.sample(PATHS, 3))
        return page(f"{path} {words()} {''.join(links)}", head=head)

    later = chance.choice([*PATHS[PATHS.index(path) + 1 :], "/"])  # So that nothing loops.
    others = [
        Reply(status=404),
        redirect(later),
        text('<meta name="robots" content="noindex">'),
        text('<link rel="canonical" href="/">'),
        Reply(zipped({f"{chance.choice(WORDS)}.txt": words()}), type="application/zip"),
    ]
    return chance.choice([text()] * 4 + others)


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_an_updated_site_equals_a_fresh_one(seed, serve, library, tmp_path, monkeypatch):
    work_in_process(monkeypatch)
    chance = random.Random(seed)
    server = serve({"/": page("home", *PATHS)} | {path: answer(chance, path) for path in PATHS})
    library.add(server.url, delay=0, max_pages=50)
    for round in range(3):
        for path in chance.sample(PATHS, 3):
            server.pages[path] = answer(chance, path)
        library.update(**stopping_after(chance.randrange(3)))
        library.update()
        with Library(tmp_path / f"fresh{round}", jobs=1) as fresh:
            fresh.add(server.url, delay=0, max_pages=50)
            assert_alike(library, fresh)
