"""Keeps a stranger's link or redirect from reaching the user's own network."""

import socket
from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from aiohttp.abc import AbstractResolver, ResolveResult

from findling.fetch.messages import FetchError, Refusal

_NAT64 = ip_network("64:ff9b::/96")


class Guard(AbstractResolver):
    """A resolver that gives private addresses only for the hosts and ports that the user named.

    The connection goes to the very addresses that were checked, so a name cannot change its
    answer in between.
    """

    def __init__(self, resolver: AbstractResolver, named: Collection[tuple[str, int]]) -> None:
        self._resolver = resolver
        self._named = named

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        results = await self._resolver.resolve(host, port, family)
        for result in results:
            self._check(host, port, ip_address(result["host"]))
        return results

    async def admit(self, host: str, port: int, *, proxied: bool) -> None:
        """Check what `resolve` will not be asked about: a literal address, or a proxy's errand."""
        if (host, port) in self._named:
            return
        if address := _literal(host):
            self._check(host, port, address)
        elif proxied:
            await self.resolve(host, port)

    async def close(self) -> None:
        await self._resolver.close()

    def _check(self, host: str, port: int, address: IPv4Address | IPv6Address) -> None:
        if (host, port) not in self._named and not is_public(address):
            raise FetchError(
                Refusal.PRIVATE, f"port {port} of {host} is reached only if you name it yourself"
            )


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(inner)
        if address.is_site_local:
            return False
    return address.is_global and not address.is_multicast and not address.is_reserved


def is_loopback(host: str) -> bool:
    address = _literal(host)
    return address.is_loopback if address else host.rpartition(".")[2] == "localhost"


def _literal(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
