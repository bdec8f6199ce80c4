import json

import pytest

from findling.fetch.robots import MAX_BYTES, Robots, header_directives


def test_the_public_cases(shared_data):
    lines = (shared_data / "robots" / "cases.jsonl").read_bytes().splitlines()
    cases = [case for case in map(json.loads, lines) if case["kind"] in ("standard", "rfc9309")]
    wrong = [
        case
        for case in cases
        if Robots(case["robots"].encode(), agent=case["agent"]).allows(case["url"])
        != case["allowed"]
    ]
    assert len(cases) == 380
    assert len(wrong) <= 1, wrong


def test_a_rule_that_the_size_limit_cuts_is_not_read_as_a_shorter_one():
    start = b"User-agent: *\nDisallow: /a\n#".ljust(MAX_BYTES - len(b"\nDisallow: /"), b"-")
    robots = Robots(start + b"\nDisallow: /private\n")
    assert not robots.allows("http://h/a")
    assert robots.allows("http://h/b")


@pytest.mark.parametrize(
    ("headers", "noindex"),
    [
        (["NoIndex, nofollow"], True),
        (["max-snippet: 20, noindex"], True),
        (["otherbot: nofollow, noindex"], False),
        (["otherbot: nofollow", "findling: noindex"], True),
    ],
)
def test_the_header_may_address_one_crawler(headers, noindex):
    assert ("noindex" in header_directives(headers)) == noindex
