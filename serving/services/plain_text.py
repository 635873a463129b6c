"""A page's Markdown in the forms that readers of pages are asked for."""

import re

from ...corpus.records import Page

_MARKS = re.compile(r"(?m)^(?:#{1,6} |> |```.*\n?|\|(?: --- \|)+\n?)")
_LINK = re.compile(r"!?\[([^\[\]\n]{0,500})\]\([^()\s]{0,2000}\)")


def titled(page: Page) -> str:
    return page.text if not page.title or page.text.startswith("# ") else f"# {page.title}\n\n{page.text}"


def without_markup(markdown: str) -> str:
    return _LINK.sub(r"\1", _MARKS.sub("", markdown))
