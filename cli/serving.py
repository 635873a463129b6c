"""serve and mcp."""

import argparse
import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from ..common.errors import require
from .common import Commands, add_command, add_conditions, add_image_ranker, add_ranker, show

if TYPE_CHECKING:
    from ..simulator import Web


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "serve", serve, snapshot=True)
    _add_address(parser)
    add_web_options(parser)
    parser = add_command(commands, "mcp", mcp, snapshot=True)
    parser.add_argument("--http", action="store_true", help="streamable HTTP at /mcp, in place of stdio")
    _add_address(parser)
    add_web_options(parser)


def _add_address(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default 127.0.0.1; any other needs a token")
    parser.add_argument("--port", type=int, metavar="P", help="default 8000; 0 takes a free one")
    parser.add_argument("--token", help="the key that clients must send (default: STILLWEB_TOKEN)")


def add_web_options(parser: argparse.ArgumentParser) -> None:
    add_ranker(parser)
    add_image_ranker(parser)
    add_conditions(parser)
    parser.add_argument(
        "--uploads", metavar="DIR", help="keep uploaded pictures here (default: until the end)"
    )


@contextmanager
def opened_web(options: argparse.Namespace) -> Iterator["Web"]:
    from ..simulator import Web

    with tempfile.TemporaryDirectory(prefix="stillweb-") as uploads:
        web = Web.open(
            options.snapshot,
            ranker=options.ranker,
            image_ranker=options.image_ranker,
            uploads=options.uploads or uploads,
            conditions=options.conditions,
        )
        web.source.visible.try_rankers(pictures=False)
        yield web


def _run(options: argparse.Namespace, application: Any, path: str, *, lifespan: bool) -> int:
    from ..serving.http.listening import listen, server_for, url_of

    token = options.token or os.environ.get("STILLWEB_TOKEN") or None
    with (
        listen(options.host, 8000 if options.port is None else options.port, token) as listener,
        opened_web(options) as web,
    ):
        server, url = server_for(application(web, token), lifespan=lifespan), url_of(listener) + path
        show(options, {"url": url, "id": web.id}, [f"Serving {options.snapshot} at {url} (Ctrl-C stops it)"])
        sys.stdout.flush()
        # uvicorn stops on a signal and then raises it again. This way the uploads are removed first.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            server.run([listener])
    return 0


def serve(options: argparse.Namespace) -> int:
    """Serve a snapshot: stand-ins for search APIs, a JSON API, and a search page."""
    from ..serving.app import App

    return _run(options, App, "", lifespan=False)


def mcp(options: argparse.Namespace) -> int:
    """Offer a snapshot's tools over the Model Context Protocol."""
    require("mcp", "The MCP server", "mcp")
    from ..serving.mcp_server import McpApp, serve_stdio

    if options.http or options.port is not None:
        return _run(options, McpApp, "/mcp", lifespan=True)
    with opened_web(options) as web:
        serve_stdio(web)
    return 0
