import os
from functools import partial

import pytest
from crawl.server import Server

import findling
from findling.fetch import fetcher, transport


@pytest.fixture(autouse=True)
def no_proxy_and_little_patience(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(fetcher, "Limits", partial(transport.Limits, backoff_seconds=0.01))


@pytest.fixture
def serve():
    servers = []

    def start(pages=None, certificate=None):
        servers.append(Server({} if pages is None else pages, certificate))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def library(tmp_path):
    with findling.Library(tmp_path / "index", jobs=1) as library:
        yield library
