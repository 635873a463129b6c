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
from .arguments import Commands, add, add_command, add_web_choices, picked
from .printing import show

if TYPE_CHECKING:
    from ..simulator import Web


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "serve", serve, snapshot=True)
    _add_address(parser)
    add_web_options(parser)
    parser = add_command(commands, "mcp", mcp, snapshot=True)
    add(parser, "--http", "streamable HTTP at /mcp, in place of stdio")
    _add_address(parser)
    add_web_options(parser)


def _add_address(parser: argparse.ArgumentParser) -> None:
    add(parser, "--host HOST", "any but loopback needs a token", "127.0.0.1")
    add(parser, "--port P", "default 8000; 0 takes a free one", type=int)
    add(parser, "--token TOKEN", "the key that clients must send (default: STILLWEB_TOKEN)")


def add_web_options(parser: argparse.ArgumentParser) -> None:
    add_web_choices(parser)
    add(parser, "--uploads DIR", "keep uploaded pictures here (default: until the end)")


@contextmanager
def opened_web(options: argparse.Namespace) -> Iterator["Web"]:
    from ..simulator import Web

    with tempfile.TemporaryDirectory(prefix="stillweb-") as uploads:
        given = picked(options, "ranker image_ranker conditions")
        web = Web.open(options.snapshot, uploads=options.uploads or uploads, **given)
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
