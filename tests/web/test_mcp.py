import asyncio
import sys

from mcp import Client, StdioServerParameters


def test_the_sdk_client_searches_reads_and_lists(server, files):
    arguments = ["-m", "findling", "--index", str(server.index), "mcp"]

    async def converse():
        async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                return result.structured_content

            async def refusal(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error
                return result.content[0].text

            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == {"search", "read_document", "list_sources"}
            assert all(tool.annotations.read_only_hint and tool.description for tool in tools)

            (hit,) = (await call("search", query="marmot"))["hits"]
            text, offset = "", 0
            while offset is not None:
                part = await call("read_document", id=hit["id"], offset=offset, length=100_000)
                text, offset = text + part["text"], part["next_offset"]
            assert text.split() == (files / "long.txt").read_text().split()
            assert (
                "last marmot" in (await call("read_document", id=hit["id"], query="last"))["text"]
            )

            (undecodable,) = (await call("search", query="wombat"))["hits"]
            assert "wombat" in (await call("read_document", id=undecodable["id"]))["text"]
            assert (await call("list_sources"))["sources"][0]["location"] == str(files)

            assert "no document" in await refusal("read_document", id=__file__)
            assert "rank" in await refusal("search", query="vole", rank="worst")
            assert "limit" in await refusal("search", query="vole", limit=0)

    asyncio.run(converse())
