"""pack and diff."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..corpus.words import one_line
from .arguments import Commands, add, add_command, add_ranker
from .printing import show

if TYPE_CHECKING:
    from ..simulator.storage.diff import Differences

_SHOWN = 10


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "pack", pack, snapshot=True)
    add(parser, "--out FILE", "the pack to write", required=True, type=Path)
    add(parser, "--no-hidden", "leave out visual facts and question pictures")

    parser = add_command(commands, "diff", diff)
    add(parser, "before A", "the earlier snapshot")
    add(parser, "after B", "the later one")
    add(parser, "--queries FILE", "queries, one a line, or a table of them", type=Path)
    add(parser, "--query QUERY", "one query", [])
    add(parser, "-k --k N", "how many results to compare", 10)
    add_ranker(parser)


def pack(options: argparse.Namespace) -> int:
    """Write a snapshot as one file, which every command takes in place of a folder."""
    from ..simulator.storage.packs import write_pack
    from ..simulator.storage.snapshot import locate

    report = write_pack(locate(options.snapshot), options.out, hidden=not options.no_hidden)
    lines = [f"Wrote {options.out} ({report.bytes / 1e6:,.1f} MB)", f"id {report.id}"]
    warning = (
        f"These sources name no licence, so check that you may share them: {', '.join(report.unlicensed)}"
    )
    return show(options, report, lines + [warning] * bool(report.unlicensed))


def _described(found: "Differences") -> Iterator[str]:
    yield (
        "The snapshots are the same." if found.ids[0] == found.ids[1] else "From {} to {}".format(*found.ids)
    )
    yield from (f"{name}: {before} -> {after}" for name, (before, after) in found.settings.items())
    for part in ("pages", "pictures", "triples", "redirects"):
        for (change, items), sign in zip(vars(getattr(found, part)).items(), "+-~", strict=True):
            if items:
                yield (
                    f"{part.capitalize()} {change}: {len(items):,}"
                    + f" (the first {_SHOWN}; --json has all)" * (len(items) > _SHOWN)
                )
            yield from (
                f"  {sign} {each if isinstance(each, str) else one_line(' '.join(each))}"
                for each in items[:_SHOWN]
            )
    for query, moves in found.queries.items():
        yield f"Query {query!r}:" + " the same results" * (not moves)
        yield from (f"  {move.before or 'new':>3} -> {move.after or 'out':<3} {move.url}" for move in moves)


def diff(options: argparse.Namespace) -> int:
    """List what changed between two snapshots, and how the results of queries moved."""
    from ..corpus.readers.lists import read_list
    from ..simulator import Web
    from ..simulator.storage.diff import compare_snapshots

    queries = options.query + (read_list(options.queries, "query") if options.queries else [])
    before, after = (Web.open(each, ranker=options.ranker) for each in (options.before, options.after))
    found = compare_snapshots(before, after, queries, options.k)
    return show(options, found, _described(found))
