"""The tools over MCP, with deep research's `search` and `fetch`."""

import base64
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import Receive, Scope, Send

from ..common.canonical import compact_json
from ..common.errors import StillwebError
from ..common.tool import by_name
from ..corpus.pictures import to_png
from ..simulator import Web
from .app import Guarded
from .http.messages import Request, filled
from .services.pictures import known_name
from .tools import TOOLS, Picture, run_tool

_LONGEST_SIDE = 1024


def search(web: Web, query: str) -> dict[str, Any]:
    """Search web pages. Give a result's id to `fetch`."""
    # A record's own id need not be unique, and its URL is.
    hits = web.search(query)
    return {
        "results": [{"id": hit.url, "title": hit.title, "url": hit.url, "text": hit.snippet} for hit in hits]
    }


def fetch(web: Web, id: str) -> dict[str, Any]:
    """Read the whole text of a result of `search`."""
    page = web.read(id)
    metadata = filled(published=page.published, language=page.language)
    return {"id": page.url, "title": page.title, "text": page.text, "url": page.url, "metadata": metadata}


def view_image(web: Web, image: Picture) -> str:
    """Look at a picture."""
    picture = web.image(known_name(web, image))
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), reducing_gap=None)
    return base64.b64encode(to_png(picture)).decode()


_TOOLS = by_name(search, fetch) | TOOLS | by_name(view_image)


def _result(web: Web, name: str, arguments: object) -> types.CallToolResult:
    try:
        result = run_tool(web, _TOOLS, name, arguments)
    except StillwebError as error:
        return types.CallToolResult(content=[types.TextContent(type="text", text=str(error))], is_error=True)
    if name == "view_image":
        return types.CallToolResult(
            content=[types.ImageContent(type="image", data=result, mime_type="image/png")]
        )
    text = types.TextContent(type="text", text=compact_json(result))
    return types.CallToolResult(
        content=[text], structured_content=result if isinstance(result, dict) else {"result": result}
    )


def mcp_server(web: Web) -> Server[Any]:
    hints = types.ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)

    async def list_tools(context: Any, parameters: Any) -> types.ListToolsResult:
        tools = [
            types.Tool(name=name, description=tool.description, input_schema=tool.schema(), annotations=hints)
            for name, tool in _TOOLS.items()
        ]
        return types.ListToolsResult(tools=tools)

    async def call(context: Any, parameters: types.CallToolRequestParams) -> types.CallToolResult:
        return await anyio.to_thread.run_sync(_result, web, parameters.name, parameters.arguments or {})

    return Server("stillweb", version=version("stillweb"), on_list_tools=list_tools, on_call_tool=call)


def serve_stdio(web: Web) -> None:
    async def serve() -> None:
        server = mcp_server(web)
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(serve)


class McpApp(Guarded):
    """Streamable HTTP at /mcp, behind the same guard as `serve`."""

    def __init__(self, web: Web, token: str | None) -> None:
        super().__init__(token)
        guarded_already = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        self._app = mcp_server(web).streamable_http_app(
            json_response=True, stateless_http=True, transport_security=guarded_already
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._app if scope["type"] == "lifespan" else super().__call__)(scope, receive, send)

    async def handle(self, request: Request, scope: Scope, receive: Receive, send: Send) -> None:
        await self.pass_on(self._app, request, scope, receive, send)
