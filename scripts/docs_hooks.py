"""MkDocs hooks: show the source to mkdocstrings, and write the command reference from the parser."""

import argparse
import html
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import event_priority
from mkdocs.structure.pages import Page

from stillweb.cli.main import make_parser

ROOT = Path(__file__).resolve().parent.parent
COMMANDS_PAGE = "reference/commands.md"
USAGE_WIDTH = 100
_scratch = tempfile.TemporaryDirectory()


@event_priority(100)  # Before mkdocstrings reads its settings.
def on_config(config: MkDocsConfig) -> None:
    """The checkout is the package, but may have any name and holds much else. So its code is copied."""
    package = Path(_scratch.name) / "stillweb"
    shutil.rmtree(package, ignore_errors=True)
    for marker in ROOT.glob("*/__init__.py"):
        shutil.copytree(
            marker.parent, package / marker.parent.name, ignore=shutil.ignore_patterns("__pycache__")
        )
    # Empty, since the reference lists each name under the package that owns it.
    (package / "__init__.py").touch()
    config.plugins["mkdocstrings"].config.handlers["python"]["paths"] = [_scratch.name]


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    if page.file.src_uri != COMMANDS_PAGE:
        return markdown
    return "\n".join([markdown, *_command(make_parser(), "", 0)])


def _command(parser: argparse.ArgumentParser, summary: str, depth: int) -> Iterator[str]:
    """argparse has no public way to list what a parser takes."""
    yield f"\n{'#' * max(depth + 1, 2)} {parser.prog}\n\n{_prose(parser.description or summary)}"
    parser.formatter_class = lambda prog: argparse.HelpFormatter(prog, width=USAGE_WIDTH)
    parser.color = False
    yield f"\n```text\n{parser.format_usage()}```"
    yield from _arguments(parser)
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            summaries = {each.dest: each.help or "" for each in action._choices_actions}
            yield "\n| Command | What it does |\n|---|---|"
            for name, each in action.choices.items():
                yield f"| [`{name}`](#{each.prog.replace(' ', '-')}) | {_prose(summaries.get(name, ''))} |"
            for name, each in action.choices.items():
                yield from _command(each, summaries.get(name, ""), depth + 1)


def _arguments(parser: argparse.ArgumentParser) -> Iterator[str]:
    """One table for the ordinary arguments, and one for each group that has a title of its own."""
    positional, optional, *titled = parser._action_groups
    groups = [("", positional._group_actions + optional._group_actions)]
    groups += [(group.title or "", group._group_actions) for group in titled]
    for title, actions in groups:
        listed = [
            each
            for each in actions
            if each.help != argparse.SUPPRESS
            and not isinstance(each, argparse._HelpAction | argparse._SubParsersAction)
        ]
        if listed:
            yield f"\n| {_prose(title[:1].upper() + title[1:]) or 'Argument'} | Default | Meaning |"
            yield "|---|---|---|"
            yield from (_row(parser, each) for each in listed)


def _row(parser: argparse.ArgumentParser, action: argparse.Action) -> str:
    formatter = parser._get_formatter()
    spellings = formatter._format_action_invocation(action).split(", ")
    meaning = _prose(formatter._expand_help(action)) if action.help else ""
    if isinstance(action, argparse._AppendAction):
        meaning = "; ".join(filter(None, [meaning, "may be repeated"]))
    return f"| {', '.join(f'`{each}`' for each in spellings)} | {_default(action)} | {meaning} |"


def _default(action: argparse.Action) -> str:
    if action.required and action.nargs != "*":
        return "required"
    is_unset = action.default is False or action.default in (None, "", [], argparse.SUPPRESS)
    return "" if is_unset else f"`{action.default}`"


def _prose(text: str) -> str:
    """Help texts are plain text, but for what they put in backticks."""
    pieces = re.split(r"(`[^`]*`)", " ".join(text.split()))
    pieces[::2] = (re.sub(r"[\\*_\[\]|]", r"\\\g<0>", html.escape(each, quote=False)) for each in pieces[::2])
    return "".join(pieces)
