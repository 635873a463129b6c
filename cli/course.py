"""grade and course."""

import argparse
import os
import shlex
from pathlib import Path

from ..common.errors import StillwebError
from ..corpus.words import one_line
from .arguments import Commands, add, add_command
from .printing import aligned, counted, show

SEED_VARIABLE = "STILLWEB_GRADING_SEED"


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "grade", grade)
    add(parser, "ASSIGNMENT", "bm25, reverse-search, multi-hop, interleaved or ablation")
    add(parser, "submissions SUBMISSION", "one, or a folder of them", type=Path)
    add(parser, "--seed N", f"of the world (default: {SEED_VARIABLE})", type=int)
    add(parser, "--out DIR", "for the feedback and grades.csv", "grades", type=Path)
    add(parser, "--seconds N", "for each part", 30)
    add(parser, "--megabytes N", "of memory", 1024)
    add(parser, "--wrap COMMAND", "start submissions through this sandbox", "")
    add(parser, "--show-answers", "put the right answers in the feedback")

    parser = add_command(commands, "course", course)
    add(parser, "FOLDER", "the lecturer's copy", "docs/course", nargs="?", type=Path)
    add(parser, "--out DIR", "a new or empty folder", required=True, type=Path)


def grade(options: argparse.Namespace) -> int:
    """Mark submissions to an assignment of the course."""
    from ..course import grading
    from ..course.process import Limits

    try:
        seed = int(os.environ.get(SEED_VARIABLE, "")) if options.seed is None else options.seed
    except ValueError:
        raise StillwebError(f"Give a whole number as --seed or in {SEED_VARIABLE}.") from None
    try:
        wrap = tuple(shlex.split(options.wrap, posix=os.name == "posix"))
    except ValueError as error:
        raise StillwebError(f"Cannot read --wrap: {error}.") from None
    limits = Limits(options.seconds, options.megabytes, wrap)
    grades = grading.grade(
        options.assignment, options.submissions, options.out, seed, limits, show_answers=options.show_answers
    )
    if len(grades) == 1:
        return show(options, grades, [grades[0].feedback().rstrip()])
    scores = aligned([(one_line(each.submission), f"{each.score:.1f}") for each in grades])
    lines = [f"{line}  {each.problem}".rstrip() for line, each in zip(scores, grades, strict=True)]
    return show(options, grades, [*lines, f"Feedback and grades.csv are in {options.out}"])


def course(options: argparse.Namespace) -> int:
    """Write the students' copy of the course, without its solutions."""
    from ..course.exporting import export_course

    files = [str(each) for each in export_course(options.folder, options.out)]
    return show(options, {"files": files}, [f"Wrote {counted(len(files), 'file')} to {options.out}"])
