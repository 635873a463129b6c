"""search, images, lens, crop, read and graph."""

import argparse
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..common.errors import StillwebError
from ..corpus.words import one_line
from .arguments import Commands, Handler, add, add_command, add_image_ranker, add_ranker, picked
from .printing import show

if TYPE_CHECKING:
    from ..kg import Fact
    from ..simulator import ImageHit, Web

_CHOICES = ("ranker", "image_ranker")


def add_commands(commands: Commands) -> None:
    parser = _add_search(commands, "search", search, "QUERY", 'words, "phrases", site:host and -word')
    add_ranker(parser)
    add(parser, "--as-typed", "do not correct the spelling, as the web ranker would")
    add(parser, "--keep-duplicates", "show near-duplicate pages too")
    parser = _add_search(commands, "images", images, "QUERY", "a description")
    add(parser, "--like IMAGE", "rank by this picture too: a file, handle or URL")
    add_ranker(parser)
    add_image_ranker(parser)
    parser = _add_search(commands, "lens", lens, "IMAGE", "a file, a handle, or a URL in the snapshot")
    add_image_ranker(parser)
    _add_box(parser, required=False)

    parser = add_command(commands, "crop", crop, snapshot=True)
    add(parser, "IMAGE", "a file, a handle, or a URL in the snapshot")
    _add_box(parser, required=True)
    add(parser, "--out FILE", "also save the crop, as a new file", type=Path)

    add(add_command(commands, "read", read, snapshot=True), "URL", "the page's address")

    parser = add_command(commands, "graph", graph, snapshot=True)
    asked = parser.add_mutually_exclusive_group(required=True)
    add(asked, "SPARQL", "a query", nargs="?")
    add(asked, "--find NAME", "entities by name or alias")
    add(asked, "--facts ENTITY", "the facts of an entity, by name or IRI")
    asked.add_argument("--paths", nargs=2, metavar=("FROM", "TO"), help="the shortest chains of facts")


def _add_search(
    commands: Commands, name: str, handler: Handler, argument: str, meaning: str
) -> argparse.ArgumentParser:
    parser = add_command(commands, name, handler, snapshot=True)
    parser.add_argument(argument.lower(), metavar=argument, help=meaning)
    add(parser, "-k --k N", "how many hits", 10)
    add(parser, "--offset N", "skip the first N hits", 0)
    return parser


def _add_box(parser: argparse.ArgumentParser, required: bool) -> None:
    add(parser, "--box N", "x1 y1 x2 y2, or x1,y1,x2,y2", nargs="+", required=required)
    add(parser, "--units UNITS", "pixels, fraction or thousandths", "pixels")


def _open(options: argparse.Namespace) -> "Web":
    from ..simulator import Web

    return Web.open(options.snapshot, **{name: vars(options)[name] for name in _CHOICES if name in options})


def _say_correction(web: "Web", query: str) -> None:
    """On standard error, so that the JSON stays one value."""
    if corrected := web.correction(query):
        print(f"Showing results for: {one_line(corrected)}", file=sys.stderr)


def _named(name: str) -> str | Path:
    """A person at a terminal may name a file, which the tools themselves never take as a string."""
    return name if re.match(r"https?://|img_[0-9a-f]{20}(@|$)", name) else Path(name)


def _picture(web: "Web", options: argparse.Namespace) -> str | Path:
    picture = _named(options.image)
    if options.box is None:
        return picture
    try:
        box = [float(number) for number in " ".join(options.box).replace(",", " ").split()]
    except ValueError:
        raise StillwebError(f"--box takes four numbers, not {' '.join(options.box)!r}.") from None
    return web.crop(picture, box, options.units)


def search(options: argparse.Namespace) -> int:
    """Search pages."""
    web = _open(options)
    hits = web.search(**picked(options, "query k offset keep_duplicates"), correct=not options.as_typed)
    if not options.as_typed:
        _say_correction(web, options.query)
    lines = [
        f"{rank}. {hit.title or hit.id}  (score {hit.score})\n   {hit.url}\n   {hit.snippet}"
        for rank, hit in enumerate(hits, options.offset + 1)
    ]
    return show(options, hits, lines or ["No results."])


def _show_images(options: argparse.Namespace, hits: Sequence["ImageHit"]) -> int:
    lines = [
        f"{rank}. {hit.title or hit.id}  (score {hit.score})\n   {hit.image}  {hit.image_url}"
        + (f"\n   on {hit.page_url}" if hit.page_url else "")
        for rank, hit in enumerate(hits, options.offset + 1)
    ]
    return show(options, hits, lines or ["No results."])


def images(options: argparse.Namespace) -> int:
    """Search pictures by description."""
    like = _named(options.like) if options.like else None
    web = _open(options)
    hits = web.search_images(options.query, options.k, offset=options.offset, image=like)
    _say_correction(web, options.query)
    return _show_images(options, hits)


def lens(options: argparse.Namespace) -> int:
    """Search pictures by a picture, or by a box in one."""
    web = _open(options)
    return _show_images(options, web.reverse_search(_picture(web, options), options.k, offset=options.offset))


def crop(options: argparse.Namespace) -> int:
    """Cut a box out of a picture, and print its handle."""
    web = _open(options)
    handle = str(_picture(web, options))
    picture = web.image(handle)
    if options.out:
        if options.out.exists():
            raise StillwebError(f"{options.out} exists already. Choose another name.")
        try:
            picture.save(options.out)
        except (ValueError, KeyError):
            raise StillwebError(
                f"Cannot tell a picture format from the name {options.out}. Try .png."
            ) from None
    facts = {"image": handle, "width": picture.width, "height": picture.height}
    return show(options, facts, [f"{handle}  ({picture.width} x {picture.height})"])


def read(options: argparse.Namespace) -> int:
    """Print a page as Markdown."""
    page = _open(options).read(options.url)

    def lines() -> Iterator[str]:
        yield from (
            page.title,
            page.url + (f"  (published {page.published})" if page.published else ""),
            "",
            page.text,
        )
        if page.images:
            yield "\nPictures:"
            yield from (f"  {image.image}  {image.caption or image.url}" for image in page.images)
        if page.links:
            yield "\nLinks:"
            yield from (f"  {link.url}  {link.text}".rstrip() for link in page.links)

    return show(options, page, lines())


def _sentence(fact: "Fact") -> str:
    return f"{fact.subject_label} -[{fact.predicate_label}]-> {one_line(fact.object_label)}"


def graph(options: argparse.Namespace) -> int:
    """Ask the knowledge graph."""
    asked = _open(options).graph
    found: Sequence[object]
    if options.find is not None:
        found = entities = asked.find(options.find)
        lines = [f"{each.label}  ({', '.join(each.types) or 'no type'})  {each.id}" for each in entities]
    elif options.facts is not None:
        found = facts = asked.facts(options.facts)
        lines = list(map(_sentence, facts))
    elif options.paths:
        found = paths = asked.paths(*options.paths)
        lines = ["; ".join(map(_sentence, path)) for path in paths]
    else:
        found = rows = asked.sparql(options.sparql)
        names = list(dict.fromkeys(name for row in rows for name in row))
        table = [names, *([one_line(row.get(name, "")) for name in names] for row in rows)]
        lines = ["\t".join(cells) for cells in table if rows]
    return show(options, found, lines or ["No results."])
