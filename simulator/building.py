"""`build`: read the user's files into a snapshot."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..corpus.errors import StillwebError
from ..corpus.progress import progress
from ..corpus.records import PictureFile, Skipped
from ..corpus.urls import url_below
from .encoders.base import Precision
from .manifest import MANIFEST

if TYPE_CHECKING:
    from ..corpus.readers.sources import SourceFile
    from .assembly import Materials
    from .recipe import PathLike, Source


@dataclass(frozen=True)
class BuildReport:
    id: str
    pages: int
    images: int
    entities: int
    skipped: tuple[Skipped, ...]


def build(
    sources: "PathLike | Sequence[PathLike]",
    out: "PathLike",
    *,
    base_url: str | None = None,
    image_encoder: str | None = None,
    text_encoder: str | None = None,
    precision: Precision | None = None,
    regions: bool | None = None,
    batch_size: int | None = None,
) -> BuildReport:
    """Freeze files and folders, or the sources of a TOML recipe, as the snapshot `out`.

    A keyword that is given overrides the recipe. An encoder is a model's name or folder, or "none".
    """
    from .assembly import assemble, gathering
    from .publishing import drafting
    from .recipe import load_recipe

    overrides = {
        "base_url": base_url,
        "image_encoder": image_encoder,
        "text_encoder": text_encoder,
        "precision": precision,
        "regions": regions,
        "batch_size": batch_size,
    }
    recipe = load_recipe(sources, overrides)
    try:
        with drafting(Path(out).expanduser()) as (draft, scratch), gathering(scratch) as materials:
            for source in recipe.sources:
                _read_source(source, materials)
            manifest = assemble(draft, materials, recipe)
    except (OSError, sqlite3.OperationalError) as error:
        raise StillwebError(f"Cannot write the snapshot {out}: {error}") from error
    counts = manifest.counts
    return BuildReport(
        manifest.id, counts["pages"], counts["images"], counts["entities"], tuple(materials.skipped)
    )


def _is_snapshot(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and (folder / "pages/urls.i64").is_file()


def _read_source(source: "Source", materials: "Materials") -> None:
    from ..corpus.readers.sources import source_files

    materials.sources.append(source.described())
    files = list(source_files(source.path, source.include, source.exclude, _is_snapshot))
    for file in progress(files, f"Reading {source.name}"):
        label = f"{source.name}/{file.name}" if source.path.is_dir() else file.name
        try:
            _read_file(file, label, source.base_url, materials)
        except StillwebError as error:
            materials.skipped.append(Skipped(label, str(error)))


def _read_file(file: "SourceFile", label: str, base_url: str, materials: "Materials") -> None:
    from ..corpus.readers import html, jsonl, sources, streams

    source = len(materials.sources) - 1
    kind = sources.kind_of(file.path)
    if kind == "rdf":
        from ..kg.rdf import read_rdf

        with materials.triples.document() as accept:
            read_rdf(file.path, base_url, accept)
    elif kind == "jsonl":
        for row in progress(jsonl.read_jsonl(file.path, label, base_url), f"Rows of {file.name}"):
            if isinstance(row, Skipped):
                materials.skipped.append(row)
            else:
                materials.records.add(row, source)
    else:
        original, url = streams.read_bytes(file.path), url_below(base_url, file.name.removesuffix(".gz"))
        if kind == "html":
            materials.records.add(html.read_html(original, file.name, url, materials.work), source)
        else:
            materials.records.add(PictureFile(file.name, url, original), source)
