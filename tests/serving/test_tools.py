import asyncio
import json

import pytest

from helpers import SITE, STILLWEB, WIKI, environment, serving
from stillweb.serving.tools import call_tool, tool_schemas


def test_schemas_describe_what_call_tool_takes(frozen):
    jsonschema = pytest.importorskip("jsonschema")
    schemas = {each["function"]["name"]: each["function"]["parameters"] for each in tool_schemas()}
    assert schemas == {each["name"]: each["input_schema"] for each in tool_schemas("anthropic")}
    arguments = {"image": SITE + "pictures/0.bmp", "box": [0, 0, 0.5, 1], "units": "fraction"}
    jsonschema.validate(arguments, schemas["crop"])
    assert json.loads(call_tool(frozen, "crop", json.dumps(arguments)))["width"] == 24
    for name, bad, cause in (
        ("crop", "{", "Invalid JSON"),
        ("crap", {}, "Did you mean 'crop'"),
        ("read_page", {"url": "x"}, "no page"),
    ):
        assert cause in json.loads(call_tool(frozen, name, bad))["error"]


async def use(target):
    from mcp import Client

    async with Client(target) as client:
        assert {"search", "fetch", "reverse_search"} <= {
            tool.name for tool in (await client.list_tools()).tools
        }
        found = await client.call_tool("search", {"query": "lighthouse"})
        assert [json.loads(block.text) for block in found.content] == [found.structured_content]
        fetched = await client.call_tool("fetch", {"id": found.structured_content["results"][0]["id"]})
        assert (
            fetched.structured_content["url"] == WIKI + "orvik"
            and "Long Anna" in fetched.structured_content["text"]
        )
        assert (await client.call_tool("web_search", {"query": "zzzz"})).content[0].text == "[]"
        assert (await client.call_tool("view_image", {"image": SITE + "pictures/0.bmp"})).content[
            0
        ].mime_type == "image/png"
        assert (await client.call_tool("fetch", {"id": "nothing"})).is_error


def test_the_mcp_client_over_stdio(harbour_folder):
    mcp = pytest.importorskip("mcp")
    arguments = [*STILLWEB[1:], "mcp", str(harbour_folder)]
    asyncio.run(use(mcp.StdioServerParameters(command=STILLWEB[0], args=arguments, env=environment())))


def test_the_mcp_client_over_http(frozen):
    pytest.importorskip("mcp")
    import httpx

    from stillweb.serving.mcp_server import McpApp

    with serving(McpApp(frozen, None), lifespan=True) as url:
        asyncio.run(use(f"{url}/mcp"))
        assert httpx.post(f"{url}/mcp", json={}, headers={"Origin": "https://evil.test"}).status_code == 403
