"""The main text of an HTML page, as Markdown. trafilatura decides what belongs to it."""

import re
import warnings
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from ...common.errors import StillwebError
from ..words import clean_text, one_line

_BLOCKS = frozenset(
    "address article aside blockquote br caption dd details div dl dt figcaption figure footer form "
    "h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre section summary table td th tr ul".split()
)
_EXTRACTED_BLOCKS = frozenset(("cell", "div", "head", "item", "lb", "list", "p", "quote", "row", "table"))
_NOT_CONTENT = (
    "//script | //style | //template | //select | //dialog | //*[@role='dialog']"
    " | //*[contains(@class, 'tooltip-content') or contains(@class, 'tooltiptext')]"
    " | //*[contains(@class, 'sr-only') or contains(@class, 'visuallyhidden')]"
)
# Below this length trafilatura has too little to judge by, and guesses.
_SHORT_PAGE = 400
_BREAK = "\u241e"


def text_of(element: Any, blocks: frozenset[str] = _BLOCKS) -> str:
    """The text inside an element, with a space wherever a browser would break the line."""
    from lxml.etree import iterwalk

    pieces = []
    for event, node in iterwalk(element, events=("start", "end")):
        if node.tag in blocks:
            pieces.append(" ")
        if event == "start" and node.tag not in ("script", "style"):
            pieces.append(node.text or "")
        elif event == "end" and node is not element:
            pieces.append(node.tail or "")
    return one_line("".join(pieces))


def main_text(page: Any) -> str:
    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "SOCKS support"
        )  # For trafilatura's downloader, which we never use.
        from trafilatura import bare_extraction
        from trafilatura.settings import Extractor

    tree = deepcopy(page)
    for element in tree.xpath(_NOT_CONTENT):
        if element.tag not in ("html", "body"):
            element.drop_tree()
    body = tree.find("body")
    try:
        if len(text_of(body)) < _SHORT_PAGE:
            return _short_page(body)
        _mark_paragraphs(body)
        options = Extractor(output_format="python", comments=False, formatting=False)
        extracted: Any = bare_extraction(tree, options=options)
        text = "\n\n".join(filter(None, _blocks(extracted.body))) if extracted else ""
        return text or _short_page(body)
    except RecursionError:
        raise StillwebError("the HTML is nested too deeply") from None


def _short_page(body: Any) -> str:
    for element in body.xpath(".//nav | .//footer"):
        element.drop_tree()
    for element in body.iter():
        if element.tag in _BLOCKS:
            marker = "#" * int(element.tag[1]) + " " if re.fullmatch("h[1-6]", element.tag) else ""
            element.text = "\u2029" + ("- " if element.tag == "li" else marker) + (element.text or "")
            element.tail = "\u2029" + (element.tail or "")
    lines = map(one_line, body.text_content().split("\u2029"))
    return "\n\n".join(line for line in lines if line.strip("#- "))


def _mark_paragraphs(body: Any) -> None:
    """trafilatura glues neighbouring divs into one word. A mark survives it, and does not sway its choice."""
    for division in list(body.iter("div")):
        innermost = not any(
            inner.tag in _BLOCKS and inner.tag != "br" for inner in division.iterdescendants()
        )
        text = text_of(division) if innermost else ""
        if text.endswith(":"):
            # In a div, a label that is a link passes for navigation.
            division.tag = "p"
        elif text:
            division.text = _BREAK + (division.text or "")


def _blocks(parent: Any) -> Iterator[str]:
    yield from _paragraphs(parent.text or "")
    for element in parent:
        if element.tag == "head":
            level = element.get("rend", "")[1:]
            if heading := _inline(element):
                yield "#" * (int(level) if level.isdigit() else 2) + " " + heading
        elif element.tag == "list":
            yield from _list(element)
        elif element.tag == "table":
            yield _table(element)
        elif element.tag == "code":
            code = clean_text("".join(_code_pieces(element)).replace(_BREAK, "\n")).strip("\n")
            yield f"```\n{code}\n```"
        elif element.tag == "div" or element.find("p") is not None:
            yield from _blocks(element)
        else:
            paragraphs = _paragraphs(text_of(element, _EXTRACTED_BLOCKS))
            yield from (f"> {text}" if element.tag == "quote" else text for text in paragraphs)
        yield from _paragraphs(element.tail or "")


def _paragraphs(text: str) -> list[str]:
    return list(filter(None, map(one_line, text.split(_BREAK))))


def _inline(element: Any) -> str:
    return " ".join(_paragraphs(text_of(element, _EXTRACTED_BLOCKS)))


def _code_pieces(element: Any) -> Iterator[str]:
    yield "\n" if element.tag == "lb" else element.text or ""
    for child in element:
        yield from _code_pieces(child)
        yield child.tail or ""


def _list(element: Any) -> Iterator[str]:
    """A list whose items hold paragraphs is page layout, and its paragraphs stand alone."""
    if element.xpath("item[count(.//p) > 1]") or any(
        "".join(item.itertext()).count(_BREAK) > 1 for item in element
    ):
        for item in element:
            yield from _blocks(item)
    else:
        yield "\n".join(f"- {text}" for item in element if (text := _inline(item)))


def _table(element: Any) -> str:
    rows = [[_inline(cell).replace("|", "\\|") for cell in row] for row in element.iterchildren("row")]
    rows = [row for row in rows if any(row)]
    width = max(map(len, rows), default=0)
    if width < 2:
        return "\n\n".join(row[0] for row in rows) or _inline(element)
    rows[0] += [""] * (width - len(rows[0]))
    rows.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
