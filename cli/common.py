"""What every command shares: its parser's basics, and printing for people or as JSON."""

import argparse
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any, TypeAlias

from ..common.errors import StillwebError
from ..corpus.words import clean_text

FAILED_CHECK = 1
Handler = Callable[[argparse.Namespace], int]
Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_command(
    commands: Commands, name: str, handler: Handler, *, snapshot: bool = False, with_json: bool = True
) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=handler.__doc__, description=handler.__doc__)
    parser.set_defaults(handler=handler)
    if with_json:
        parser.add_argument("--json", action="store_true", help="print one JSON value")
    if snapshot:
        parser.add_argument(
            "snapshot", metavar="SNAPSHOT", help="a snapshot's folder or pack, 'atlas' or 'fiction:seed=7'"
        )
    return parser


def add_ranker(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ranker", default="bm25", help="bm25 (default), dense, hybrid or whoosh")


def add_image_ranker(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--image-ranker", default="model", help="model (default), or basic, which needs none")


def add_conditions(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--conditions", metavar="FILE", help="change the web on purpose, as this TOML file says"
    )


def add_ray(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ray", metavar="ADDRESS", help="do the heavy work on this Ray cluster")


def add_limits(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument("--max-cost", type=float, metavar="USD", help="stop at this cost; it can be resumed")
    parser.add_argument("--max-tokens", type=int, metavar="N", help="stop at this many tokens in all")


def add_options_of(role: str, parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        f"--{role}-option",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help=f"of the {role}: reasoning_effort, max_reply_tokens, extra.FIELD, input_price, ...",
    )


def model_options(assignments: Sequence[str]) -> dict[str, Any]:
    """A dotted key reaches into `extra`, whose values are JSON where they can be."""
    options: dict[str, Any] = {}
    for key, equals, value in (map(str.strip, each.partition("=")) for each in assignments):
        if not equals:
            raise StillwebError(f"A model's option is KEY=VALUE, not {key!r}.")
        (*above, last), table, parsed = key.split("."), options, value
        if key.partition(".")[0] == "extra":
            with suppress(ValueError):
                parsed = json.loads({"True": "true", "False": "false"}.get(value, value))
        for name in above:
            if not isinstance(table := table.setdefault(name, {}), dict):
                raise StillwebError(f"The option {key} reaches into {name}, which has a value already.")
        table[last] = parsed
    return options


def show(options: argparse.Namespace, value: Any, lines: Iterable[str]) -> int:
    if options.json:
        print(json.dumps(value, default=asdict, ensure_ascii=False, indent=1))
    else:
        for line in lines:
            print(clean_text(line))
    return 0


def aligned(table: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for first, *cells in table:
        yield "  ".join([first.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()


def rejections(counts: Mapping[str, int]) -> list[str]:
    return ["Rejected:", *(f"  {name:18}{count:6,}" for name, count in counts.items())]


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
