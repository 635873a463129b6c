"""`build`: read the user's files into a snapshot."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...common.errors import StillwebError
from ...corpus.records import Skipped
from ..encoders.base import Precision
from ..storage.manifest import is_snapshot_folder

if TYPE_CHECKING:
    from .recipe import PathLike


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
    entity_pages: bool | None = None,
    derive_graph: bool | None = None,
    strict: bool = False,
    ray: str | None = None,
) -> BuildReport:
    """Freeze files and folders, or the sources of a TOML recipe, as the snapshot `out`.

    A keyword that is given overrides the recipe. An encoder is a model's name or folder, or "none".
    With `strict`, a file or row that cannot be read is an error. `ray` is the address of a cluster,
    which extracts and encodes.
    """
    from ...common.workers import connected
    from .assembly import assemble, gathering, listing
    from .from_snapshot import read_snapshot
    from .publish import drafting
    from .recipe import load_recipe
    from .sources import SourceReader, is_damage, settle_revisits

    overrides = {
        "base_url": base_url,
        "image_encoder": image_encoder,
        "text_encoder": text_encoder,
        "precision": precision,
        "regions": regions,
        "batch_size": batch_size,
        "entity_pages": entity_pages,
        "derive_graph": derive_graph,
    }
    listed, settings = load_recipe(sources, overrides)
    try:
        with (
            connected(ray),
            drafting(Path(out).expanduser()) as (draft, scratch),
            gathering(scratch, ray is not None) as materials,
        ):
            for source in listed:
                if is_snapshot_folder(source.path):
                    read_snapshot(source.path, materials)
                else:
                    SourceReader(source, materials).read()
            settle_revisits(materials)
            if strict and (damaged := list(filter(is_damage, materials.skipped))):
                raise StillwebError(f"A strict build takes no unreadable input.{listing(damaged)}")
            manifest = assemble(draft, materials, settings)
    except (OSError, sqlite3.OperationalError) as error:
        raise StillwebError(f"Cannot write the snapshot {out}: {error}") from error
    counts = manifest.counts
    return BuildReport(
        manifest.id, counts["pages"], counts["images"], counts["entities"], tuple(materials.skipped)
    )
