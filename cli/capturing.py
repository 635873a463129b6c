"""capture."""

import argparse
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..common.errors import StillwebError, Unavailable, check_count
from .common import FAILED_CHECK, Commands, add_command, counted, show
from .results import score_table
from .runs import add_agent_options, run_settings

if TYPE_CHECKING:
    from ..corpus.capture.providers import Tool

_FAILURES_SHOWN = 20


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "capture", capture)
    parser.add_argument("url", nargs="*", metavar="URL")
    parser.add_argument(
        "--out", required=True, type=Path, metavar="FILE.warc.gz", help="an unfinished one is resumed"
    )
    what = parser.add_argument_group("what to capture")
    what.add_argument("--urls", type=Path, metavar="FILE", help="URLs, one a line")
    what.add_argument("--depth", type=int, default=0, metavar="N", help="follow links this far (default 0)")
    what.add_argument(
        "--site", action="append", default=[], metavar="HOST", help="follow links to this site too"
    )
    what.add_argument(
        "--queries", type=Path, metavar="FILE", help="queries, one a line, for pages and pictures"
    )
    what.add_argument("-k", "--k", type=int, default=10, help="results for each query (default 10)")
    what.add_argument("--log", type=Path, metavar="FILE", help="what `stillweb exec --log` wrote")
    what.add_argument("--tasks", type=Path, metavar="FILE", help="all that an agent touches on these tasks")
    how = parser.add_argument_group("how")
    how.add_argument("--provider", help="serpapi, serper or searxng")
    how.add_argument("--provider-url", metavar="URL", help="its address, in place of the vendor's")
    how.add_argument(
        "--imgur-url", metavar="URL", help="where pictures are put for Serper's Lens, in place of Imgur"
    )
    how.add_argument("--spend", type=int, metavar="N", help="at most this many paid calls for the whole file")
    how.add_argument(
        "--rate", type=float, default=1.0, metavar="R", help="requests a second to each host (default 1)"
    )
    how.add_argument("--max-pages", type=int, default=1000, metavar="N", help="default 1000")
    how.add_argument("--max-megabytes", type=int, default=1000, metavar="N", help="default 1000")
    how.add_argument("--pictures", type=int, default=20, metavar="N", help="for each page (default 20)")
    how.add_argument(
        "--allow-private", action="store_true", help="fetch from loopback and private addresses too"
    )
    how.add_argument(
        "--via", default="", metavar="URL", help="put this before each URL, as for a served snapshot"
    )
    add_agent_options(parser.add_argument_group("with --tasks"))


def _wanted(options: argparse.Namespace) -> "tuple[list[str], list[tuple[Tool, str]]]":
    from ..common.journal import Journal
    from ..corpus.readers.lists import read_list
    from ..corpus.urls import normalise_url, with_scheme

    urls = options.url + (read_list(options.urls, "url") if options.urls else [])
    queries = read_list(options.queries, "query") if options.queries else []
    searches: list[tuple[Tool, str]] = [(tool, query) for query in queries for tool in _tools(options)]
    if options.log and not options.log.is_file():
        raise StillwebError(f"There is no log {options.log}.")
    for call in Journal(options.log).rows() if options.log else ():
        if call.get("tool") in ("search", "images"):
            searches.append((call["tool"], call["query"]))
        elif call.get("tool") == "read" and normalise_url(call["query"]):
            urls.append(call["query"])
    keys = {url: normalise_url(with_scheme(url)) for url in urls}
    if bad := [url for url, key in keys.items() if key is None]:
        raise StillwebError(f"{bad[0][:200]!r} is not an http or https URL.")
    if not (urls or searches or options.tasks):
        raise StillwebError("Say what to capture: URLs, --urls, --queries, --log or --tasks.")
    if (searches or options.tasks) and not options.provider:
        raise StillwebError("Searching needs a --provider: serpapi, serper or searxng.")
    return list(filter(None, keys.values())), list(dict.fromkeys(searches))


def _tools(options: argparse.Namespace) -> "list[Tool]":
    return ["search", "images"] if options.pictures else ["search"]


def capture(options: argparse.Namespace) -> int:
    """Save live pages, pictures and search results as a WARC file. No other command fetches pages."""
    from ..common.progress import progress
    from ..corpus.capture.session import CaptureSettings, Full, capturing

    check_count("--depth", options.depth)
    check_count("-k", options.k, 1)
    settings = CaptureSettings(**{each.name: getattr(options, each.name) for each in fields(CaptureSettings)})
    (urls, searches), stopped, result = _wanted(options), None, None
    is_bounded_crawl = False
    with capturing(options.out, settings) as session:
        try:
            for tool, query in progress(searches, "Searches"):
                session.ask(tool, query, options.k)
            if options.tasks:
                from ..runs.live_web import run_live

                run = options.out.with_name(options.out.name.removesuffix(".warc.gz") + "-run")
                result = run_live(session, options.tasks, run, run_settings(options))
                stopped = next(
                    (f"Task {task} failed: {error}" for task, error in result.failed.items()), None
                )
            session.crawl(urls, options.depth, options.site)
        except Unavailable as error:
            stopped, is_bounded_crawl = str(error), isinstance(error, Full) and options.depth > 0
    facts: dict[str, Any] = {name: len(getattr(session, name)) for name in ("pages", "pictures", "stubs")}
    facts |= {
        "paid_calls": session.paid_calls * (options.provider != "searxng"),
        "failed": session.failed,
        "stopped": stopped,
    }
    facts |= {"metrics": result.metrics} if result else {}

    def lines() -> Iterator[str]:
        counts = (
            counted(facts[name], name[:-1].replace("_", " "))
            for name in ("pages", "pictures", "stubs", "paid_calls")
        )
        yield f"{options.out}: {', '.join(counts)}"
        yield from [f"Not fetched: {len(session.failed):,}"] * bool(session.failed)
        yield from (f"  {url}: {cause}" for url, cause in list(session.failed.items())[:_FAILURES_SHOWN])
        yield from score_table(result.scores) if result else ()
        yield from filter(None, [stopped])

    show(options, facts, lines())
    has_nothing = not (session.pages or session.pictures or session.stubs or result)
    return FAILED_CHECK if has_nothing or (stopped and not is_bounded_crawl) else 0
