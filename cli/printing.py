"""Print a command's result, for people or as JSON."""

import argparse
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ..corpus.words import clean_text

FAILED_CHECK = 1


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
