"""A Markdown file: its text as it is, with its title, links and pictures."""

from typing import Any

from ..records import Document, ImageReference, Link
from ..urls import normalise_url
from ..words import clean_text, one_line


def _words(tokens: list[Any]) -> str:
    return one_line("".join(" " if each.type.endswith("break") else each.content for each in tokens))


def read_markdown(source: str, name: str, url: str) -> Document:
    """A first heading of level 1 is the title."""
    from markdown_it import MarkdownIt

    text = clean_text(source).strip()
    blocks, title = MarkdownIt("commonmark").enable("table").parse(text), ""
    if blocks and blocks[0].tag == "h1" and blocks[0].map:
        title, text = (
            _words(blocks[1].children or []),
            "\n".join(text.split("\n")[blocks[0].map[1] :]).strip(),
        )
    links: dict[str, Link] = {}
    images = []
    for inline in (block.children for block in blocks if block.children):
        opened = 0
        for place, token in enumerate(inline):
            if token.type == "image" and (address := normalise_url(str(token.attrs["src"]), url)):
                images.append(
                    ImageReference(
                        (address,), one_line(str(token.attrs.get("title", ""))), _words(token.children or [])
                    )
                )
            elif token.type == "link_open":
                opened = place
            elif token.type == "link_close" and (
                address := normalise_url(str(inline[opened].attrs["href"]), url)
            ):
                links.setdefault(address, Link(address, _words(inline[opened:place])))
    links.pop(url, None)
    return Document(
        name,
        url,
        title,
        text,
        source.encode(errors="replace"),
        "text/markdown",
        tuple(links.values()),
        tuple(images),
    )
