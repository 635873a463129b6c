"""ablate and compare."""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..corpus.words import one_line, shorten
from .common import Commands, add_command, add_limits, add_ray, aligned, show

if TYPE_CHECKING:
    from ..evaluation import Comparison


def add_commands(commands: Commands) -> None:
    ablating = add_command(commands, "ablate", ablate)
    ablating.add_argument("plan", metavar="PLAN.toml")
    ablating.add_argument("--out", required=True, metavar="DIR", help="an unfinished ablation is resumed")
    add_ray(ablating)
    add_limits(ablating)

    comparing = add_command(commands, "compare", compare)
    comparing.add_argument(
        "runs", nargs="+", metavar="RUN", help="the baseline first; or an ablation's folder"
    )
    comparing.add_argument(
        "--out",
        action="append",
        default=[],
        metavar="FILE",
        help=".csv, .md, .tex, .html, .svg, .png or .pdf",
    )
    comparing.add_argument(
        "--flips", type=int, default=5, metavar="N", help="flipped tasks to show (default 5)"
    )
    for parser in (ablating, comparing):
        parser.add_argument(
            "--metric",
            default="accuracy",
            choices=("accuracy", "iou"),
            help="iou scores boxes and masks by overlap",
        )


def _lines(comparison: "Comparison", flips: int) -> Iterator[str]:
    from ..evaluation.experiments.formats import remarks, table

    yield from aligned(table(comparison))
    yield from remarks(comparison)
    for name, versus in ((arm.name, arm.versus) for arm in comparison.arms if arm.versus and flips > 0):
        yield f"\n{one_line(name)}: {len(versus.flips)} flipped; the episodes of {versus.parted} differ"
        for flip in versus.flips[:flips]:
            question = shorten(one_line(flip.question), 110)
            yield f"  {flip.task} ({flip.baseline:.2g} to {flip.other:.2g}) {question}"
            if parting := flip.parting:
                yield f"    step {parting.step}, {parting.what}"
                yield from (f"      - {parting.baseline}", f"      + {parting.other}")


def ablate(options: argparse.Namespace) -> int:
    """Run a grid of agents, settings, conditions and seeds from one plan, and compare the runs."""
    from .. import evaluation

    comparison = evaluation.ablate(
        options.plan,
        options.out,
        metric=options.metric,
        ray=options.ray,
        max_cost=options.max_cost,
        max_tokens=options.max_tokens,
    )
    return show(options, comparison, [*_lines(comparison, 0), f"Tables and plots are in {options.out}"])


def compare(options: argparse.Namespace) -> int:
    """Pair runs by task: the difference, its interval and test, and where episodes part."""
    from .. import evaluation

    comparison = evaluation.compare(*options.runs, metric=options.metric)
    for path in options.out:
        comparison.write(path)
    return show(options, comparison, _lines(comparison, options.flips))
