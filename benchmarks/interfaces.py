"""The same searches through each door: Python, HTTP, MCP and the command line."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import fmean
from urllib.parse import urlencode

from mcp import ClientSession, StdioServerParameters, stdio_client

from benchmarks import corpora, engines, measure, queries
from benchmarks.options import OURS, Options
from benchmarks.programs import LOOPBACK, TOKEN, findling, findling_server, milliseconds
from benchmarks.queries import KINDS, Query
from benchmarks.report import Table
from findling import Index

INPUTS = 10

Searches = dict[str, list[str]]


def run(options: Options) -> Iterator[Table]:
    for corpus in (corpora.few_passages(), corpora.passages(options.fraction)):
        build, searches = engines.build(OURS, corpus), _searches(corpus)
        table = Table(
            f"Each interface, {build.documents:,} documents",
            "Mean ms to the total and ten snippets, with the default ranking. "
            "The command line is a whole process, timed on the first query of each kind.",
        )
        for door in (_python, _http, _mcp, _command_line):
            door(table, build.folder, searches)
        yield table


def _searches(corpus: Path) -> Searches:
    runs = [query.words for query in queries.from_text(corpus, INPUTS)[:INPUTS]]
    longest = [max(run, key=len) for run in runs]
    return {kind: [Query(kind, run).text for run in runs] for kind in KINDS} | {
        "long question": queries.questions("cranfield", INPUTS),
        "prefix": [f"{word[:4]}*" for word in longest],
        "fuzzy": [f"{word}~" for word in longest],
        "slop": [f'"{" ".join(run)}"~3' for run in runs],
    }


def _add(table: Table, door: str, searches: Searches, call: object) -> None:
    for label, texts in searches.items():
        table.add(label, door, fmean(measure.latencies(call, texts, patience=0.3)) / 1000, None)


def _python(table: Table, folder: Path, searches: Searches) -> None:
    with Index(folder) as index:
        _add(table, "Python", searches, lambda text: index.search(text).to_json())


def _http(table: Table, folder: Path, searches: Searches) -> None:
    with findling_server(folder) as (port, _), closing(HTTPConnection(LOOPBACK, port)) as server:

        def get(route: str, text: str) -> None:
            headers = {"Authorization": f"Bearer {TOKEN}"}
            server.request("GET", f"{route}?{urlencode({'q': text})}", headers=headers)
            reply = server.getresponse()
            body = reply.read()
            if reply.status != 200:
                raise RuntimeError(f"{route} answered {reply.status}: {body[:200]!r}")

        _add(table, "HTTP API", searches, lambda text: get("/api/search", text))
        _add(table, "web page", searches, lambda text: get("/search", text))


def _mcp(table: Table, folder: Path, searches: Searches) -> None:
    async def one_round(session: ClientSession, texts: Sequence[str]) -> float:
        start = time.perf_counter()
        for text in texts:
            if (answer := await session.call_tool("search", {"query": text})).is_error:
                raise RuntimeError(answer.content)
        return (time.perf_counter() - start) / len(texts) * 1000

    async def talk() -> None:
        command, *arguments = map(str, findling(folder, "mcp"))
        server = StdioServerParameters(command=command, args=arguments)
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            for label, texts in searches.items():
                table.add(label, "MCP", min([await one_round(session, texts) for _ in range(3)]))

    asyncio.run(talk())


def _command_line(table: Table, folder: Path, searches: Searches) -> None:
    for label, texts in searches.items():
        table.add(label, "command line", milliseconds(findling(folder, "search", texts[0]), 5))
