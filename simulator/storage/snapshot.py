"""An opened snapshot folder: its manifest, records and indexes, all memory-mapped."""

import os
from pathlib import Path

from ...common.errors import StillwebError
from ...corpus.store import Corpus
from ...corpus.tables import read_array
from ...kg import Graph
from ...snapshots import BUILT_IN_WORLDS
from ..images.centring import CentredVectors
from ..text.index import TextIndex
from ..vectors.index import PictureVectors, VectorIndex
from .manifest import MANIFEST, Manifest
from .packs import unpacked


def is_built_in(name: str | os.PathLike[str]) -> bool:
    """A snapshot folder of the same name comes first."""
    is_named = isinstance(name, str) and (name in BUILT_IN_WORLDS or name.startswith("fiction:"))
    return is_named and not os.path.isfile(Path(name) / MANIFEST)  # noqa: PTH113 - a long name must not raise


def locate(name: str | os.PathLike[str]) -> Path:
    if is_built_in(name):
        from ..builder.built_in import built_in_folder

        return built_in_folder(str(name))
    folder = Path(name).expanduser()
    if not folder.exists():
        raise StillwebError(
            f"There is no snapshot {folder}. Make one with `stillweb build SOURCE --out {folder}`, "
            f"or use a built-in world: {', '.join(BUILT_IN_WORLDS)}."
        )
    return unpacked(folder) if folder.is_file() else folder


class Snapshot:
    """Everything is mapped at once, so that a rebuild in the same place cannot mix two snapshots."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = Manifest.read(folder)
        for name, file in self.manifest.files.items():
            path = folder / name
            # A copy for students may leave out the hidden part.
            if not name.startswith("hidden/") and not (
                path.is_file() and path.stat().st_size == file["bytes"]
            ):
                raise StillwebError(
                    f"The snapshot {folder} is damaged: {name} is missing or has changed size."
                )
        self.corpus = Corpus(folder)
        self.graph = Graph(folder / "graph", self.corpus)
        self.text_index = TextIndex(folder / "index/text")
        self.caption_index = TextIndex(folder / "index/captions")
        self.duplicate_groups = read_array(folder / "pages/group.u32")
        pages, pictures = len(self.corpus.pages), len(self.corpus.pictures)
        self.basic_vectors = PictureVectors.open(folder / "index/basic", pictures)
        encoders = self.manifest.encoders
        self.image_vectors = None
        if "image" in encoders:
            plain = PictureVectors.open(folder / "vectors/image", pictures)
            self.image_vectors = CentredVectors(folder / "index/centring", plain)
        self.text_vectors = VectorIndex(folder / "vectors/text", pages) if "text" in encoders else None
