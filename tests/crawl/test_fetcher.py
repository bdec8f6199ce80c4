import gzip
import time
from email.utils import formatdate

import pytest
from crawl import server as faults
from crawl.server import Reply, redirect, text

from findling.fetch.fetcher import Fetcher
from findling.fetch.host import DEFAULT_DELAY, Host
from findling.fetch.messages import Moved, Refusal, Request
from findling.fetch.transport import MIB, Limits


def fetch(server, *paths, limits=None, **options):
    with Fetcher({server.endpoint}, limits=limits) as fetcher:
        futures = fetcher.submit(Request(server.url + path, **options) for path in paths)
        answers = [future.result() for future in futures]
    return answers[0] if len(answers) == 1 else answers


def test_it_says_who_it_is_and_takes_compression(serve):
    server = serve({"/": Reply(gzip.compress(b"hello"), headers={"Content-Encoding": "gzip"})})
    assert fetch(server, "/").body == b"hello"
    assert server.paths == ["/robots.txt", "/"]
    assert server.seen[1].headers["User-Agent"].startswith("Findling/")
    assert "gzip" in server.seen[1].headers["Accept-Encoding"]


def test_validators_go_back_to_their_own_address_only(serve):
    date = formatdate(0, usegmt=True)
    server = serve({"/old": redirect("/"), "/": Reply("a", headers={"Last-Modified": date})})
    first = fetch(server, "/old")
    server.forget()
    assert fetch(server, "/old", validators=first.validators).body is None
    assert [seen.headers.get("If-Modified-Since") for seen in server.seen] == [None, None, date]


@pytest.mark.parametrize(
    ("robots", "allowed"),
    [
        (Reply(status=401), True),
        (Reply(status=403), True),
        (redirect("/robots.txt"), True),
        (Reply(status=500), False),
        (faults.reset, False),
        (redirect("/rules"), False),
        (text("User-agent: *\nAllow: /\n\nUser-agent: findling\nDisallow: /"), False),
    ],
)
def test_robots_txt_decides(serve, robots, allowed):
    server = serve({"/robots.txt": robots, "/rules": text("User-agent: *\nDisallow: /"), "/": "a"})
    fetch(server, "/")
    assert ("/" in server.paths) == allowed


def test_a_redirect_cannot_get_round_robots_txt(serve):
    server = serve({"/robots.txt": text("User-agent: *\nDisallow: /b"), "/a": redirect("/b")})
    assert fetch(server, "/a").reason is Refusal.ROBOTS
    assert "/b" not in server.paths


def test_the_delay_holds_between_all_requests_even_retries(serve):
    server = serve({"/a": "a", "/b": [faults.reset, "b"], "/c": redirect("/a")})
    assert [one.body for one in fetch(server, "/a", "/b", "/c", delay=0.1)] == [b"a", b"b", b"a"]
    assert server.least_gap >= 0.09


def test_crawl_delay_overrules_a_shorter_delay(serve):
    server = serve({"/robots.txt": text("User-agent: *\nCrawl-delay: 0.15")})
    fetch(server, "/a", "/b", delay=0)
    assert server.least_gap >= 0.14


@pytest.mark.parametrize(
    ("url", "delay"),
    [("http://site.example/", DEFAULT_DELAY), ("http://localhost:81/", 0), ("http://[::1]/", 0)],
)
def test_only_loopback_has_no_delay_by_default(url, delay):
    host = Host(Request(url), None)
    host.adopt(Request(url))
    assert host.delay == delay


@pytest.mark.parametrize(("options", "most"), [({}, 2), ({"per_host": 4}, 4)])
def test_connections_to_a_host_are_limited(serve, options, most):
    server = serve({"/": Reply("a", seconds=0.15)})
    fetch(server, *["/"] * 6, **options)
    assert server.most_active == most


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_waited_out(serve, as_date):
    def busy(_):
        after = formatdate(time.time() + 2, usegmt=True) if as_date else "1"
        return Reply(status=429, headers={"Retry-After": after})

    server = serve({"/": [busy, "a"]})
    assert fetch(server, "/").body == b"a"
    assert server.seen[2].time - server.seen[1].time >= 0.99


def test_a_host_that_asks_for_a_long_pause_is_left_alone(serve):
    server = serve({"/a": Reply(status=503, headers={"Retry-After": "3600"})})
    answers = fetch(server, "/a", "/b", per_host=1)
    assert all("pause of 3600 s" in answer.detail for answer in answers)
    assert server.paths == ["/robots.txt", "/a"]


def test_passing_faults_are_retried_and_lasting_ones_are_not(serve):
    server = serve({"/a": [Reply(status=502), faults.cut_short, "a"], "/b": Reply(status=403)})
    a, b = fetch(server, "/a", "/b")
    assert (a.body, b.reason) == (b"a", Refusal.DENIED)
    assert server.paths.count("/b") == 1


def test_a_host_that_dies_is_not_asked_for_every_address(serve):
    server = serve({"/robots.txt": [text(""), faults.reset]})
    server.otherwise = faults.reset
    answers = fetch(server, *[f"/{number}" for number in range(80)], delay=0.005, per_host=1)
    assert {answer.reason for answer in answers} == {Refusal.UNAVAILABLE}
    assert len(server.seen) < 60


def test_ten_redirects_are_followed_and_no_more(serve):
    server = serve({f"/{number}": redirect(f"/{number - 1}") for number in range(1, 12)})
    server.pages["/0"] = "end"
    ten, eleven = fetch(server, "/10", "/11")
    assert (ten.body, eleven.reason) == (b"end", Refusal.REDIRECTS)


def test_a_redirect_elsewhere_is_left_to_the_caller(serve):
    other = serve()
    server = serve({"/a": redirect(other.url), "/b": redirect("ftp://site.example/")})
    a, b = fetch(server, "/a", "/b")
    assert (a, b.reason) == (Moved(f"{other.url}/", 1), Refusal.REDIRECTS)
    assert other.seen == []


@pytest.mark.parametrize(("type", "megabytes"), [("text/html", 15), ("application/pdf", 100)])
def test_limits_on_size_apply_after_decompression(serve, type, megabytes):
    whole = gzip.compress(bytes(megabytes * MIB), 1)
    over = gzip.compress(bytes(megabytes * MIB + 1), 1)
    headers = {"Content-Encoding": "gzip"}
    server = serve({"/a": Reply(whole, 200, type, headers), "/b": Reply(over, 200, type, headers)})
    a, b = fetch(server, "/a", "/b")
    assert len(a.body) == megabytes * MIB
    assert (b.reason, f"{megabytes} MiB" in b.detail) == (Refusal.TOO_LARGE, True)


@pytest.mark.parametrize(
    ("fault", "detail"),
    [
        (faults.stall, "no progress"),
        (faults.stall_in_body, "no progress"),
        (faults.drip, "deadline"),
    ],
)
def test_limits_on_time(serve, fault, detail):
    limits = Limits(stall_seconds=0.4, page_seconds=1.2, backoff_seconds=0)
    assert detail in fetch(serve({"/": fault}), "/", limits=limits).detail


def test_proxies_come_from_the_environment(serve, monkeypatch):
    server = serve({"/": "direct"})
    proxy = serve({f"{server.url}/": "proxied"})
    monkeypatch.setenv("HTTP_PROXY", proxy.url.replace("//", "//me:secret@"))
    assert fetch(server, "/").body == b"proxied"
    assert proxy.seen[-1].headers["Proxy-Authorization"] == "Basic bWU6c2VjcmV0"
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert fetch(server, "/").body == b"direct"


def test_fetching_pauses_until_the_answers_are_released(serve):
    server = serve({"/": "x" * 1000})
    with Fetcher({server.endpoint}, memory=1000) as fetcher:
        first = fetcher.submit([Request(f"{server.url}/")])[0].result()
        (second,) = fetcher.submit([Request(f"{server.url}/")])
        with pytest.raises(TimeoutError):
            second.result(0.2)
        fetcher.release(len(first.body))
        assert second.result().body == first.body
