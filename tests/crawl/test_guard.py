"""The guard against private addresses. Names are resolved by a mock, and nothing is connected."""

import asyncio
import socket
from ipaddress import ip_address

import aiohappyeyeballs
import pytest
from aiohttp.abc import AbstractResolver

from findling.fetch.fetcher import Fetcher
from findling.fetch.guard import Guard, is_public
from findling.fetch.messages import Refusal, Request
from findling.fetch.urls import normalise

PUBLIC = "93.184.215.14"


class MockResolver(AbstractResolver):
    def __init__(self, *addresses):
        self.addresses = addresses

    async def resolve(self, host, port=0, family=socket.AF_INET):
        common = {"hostname": host, "port": port, "family": family, "proto": 0, "flags": 0}
        return [{"host": address, **common} for address in self.addresses]

    async def close(self):
        pass


@pytest.fixture(autouse=True)
def attempts(monkeypatch):
    """The connections that would have been made."""
    attempts = []

    async def refuse(addr_infos, **_):
        attempts.append(addr_infos[0][4][:2])
        raise ConnectionRefusedError

    monkeypatch.setattr(aiohappyeyeballs, "start_connection", refuse)
    return attempts


def ask(url, resolver, named=()):
    with Fetcher(named, resolver=resolver) as fetcher:
        return fetcher.submit([Request(normalise(url), delay=0)])[0].result()


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"),
        *("0.0.0.0", "224.0.0.1", "::", "::1", "fd00::1", "fe80::1", "fec0::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"),
    ],
)
def test_private_addresses(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", [PUBLIC, f"64:ff9b::{PUBLIC}", "2606:2800:21f:cb07::1"])
def test_public_addresses(address):
    assert is_public(ip_address(address))


def test_a_public_address_is_connected_to_as_it_was_resolved(attempts):
    assert ask("http://site.example/", MockResolver(PUBLIC)).reason is Refusal.UNAVAILABLE
    assert set(attempts) == {(PUBLIC, 80)}


@pytest.mark.parametrize("addresses", [["10.0.0.1"], [PUBLIC, "10.0.0.1"]])
def test_a_name_for_a_private_address_is_refused(addresses, attempts):
    assert ask("http://site.example/", MockResolver(*addresses)).reason is Refusal.PRIVATE
    assert attempts == []


@pytest.mark.parametrize("host", ["10.0.0.1", "0xa.1", "167772161", "[::ffff:a00:1]"])
def test_a_literal_private_address_is_refused_in_any_spelling(host, attempts):
    assert ask(f"http://{host}/", MockResolver(PUBLIC)).reason is Refusal.PRIVATE
    assert attempts == []


def test_naming_a_host_opens_that_port_only(attempts):
    named, resolver = {("wiki.example", 8080)}, MockResolver("10.0.0.1")
    assert ask("http://wiki.example:8081/", resolver, named).reason is Refusal.PRIVATE
    assert ask("http://other.example:8080/", resolver, named).reason is Refusal.PRIVATE
    assert attempts == []
    ask("http://wiki.example:8080/", resolver, named)
    assert set(attempts) == {("10.0.0.1", 8080)}


def test_a_name_that_turns_private_is_refused_at_the_next_connection():
    resolver = MockResolver(PUBLIC)
    guard = Guard(resolver, ())
    assert asyncio.run(guard.resolve("site.example", 80))[0]["host"] == PUBLIC
    resolver.addresses = ["10.0.0.1"]
    with pytest.raises(Exception, match="private address"):
        asyncio.run(guard.resolve("site.example", 80))


def test_a_proxy_is_not_handed_a_private_address(monkeypatch, attempts):
    monkeypatch.setenv("HTTP_PROXY", "http://proxy.example:3128")
    assert ask("http://site.example/", MockResolver("10.0.0.1")).reason is Refusal.PRIVATE
    assert attempts == []
    ask("http://site.example/", MockResolver(PUBLIC))
    assert set(attempts) == {(PUBLIC, 3128)}
