"""What the `web` ranker needs beside a snapshot's own indexes. The snapshot holds it, or else the cache."""

import threading
from pathlib import Path

from filelock import FileLock

from ...common.files import cache_folder
from ...common.removal import clear_remains, removing, unmap_unused
from ...corpus.store import Corpus
from ...corpus.tables import Table, read_array
from ...kg.graph import GraphFiles
from ..encoders.lazy import INT8_MINILM
from ..storage.manifest import Manifest
from ..text.index import TextIndex
from ..vectors.index import VectorIndex
from ..versions import RESULTS_VERSIONS

WEB = "web"
STORED_AT = "index/web"
ENCODER = INT8_MINILM
RULES = RESULTS_VERSIONS[2]
"""These hold under this ranker, whatever the snapshot's own results version is."""
ONE = ENCODER.scale**2
"""A cosine of 1."""
LAST_FILE = "complete"


def rarity(count: int, among: int) -> int:
    return (2 * among // max(count, 1)).bit_length()


class WebIndex:
    def __init__(self, folder: Path, page_count: int) -> None:
        self.page_vectors = VectorIndex(folder / "pages", page_count)
        self.first_passage = read_array(folder / "first_passage.i64")
        """A page's first passage is its title."""
        self.passage_starts = read_array(folder / "passage_starts.u32")
        self.passage_rows = read_array(folder / "passage_rows.u32")
        self.passage_vectors = read_array(folder / "passage_vectors.i8").reshape(-1, ENCODER.dimensions)
        """Passages with the same words share a row."""
        self.link_bits = read_array(folder / "link_bits.u8")
        """For each page, the bit length of the number of other pages that link to it."""
        self.targets = read_array(folder / "targets.i64")
        self.words = Table(folder / "words")
        self.word_counts = read_array(folder / "word_counts.u32")
        self.word_letters = read_array(folder / "word_letters.u32")
        self.word_indexes: tuple[TextIndex, TextIndex] | None = None
        """Of pages and of captions, if the snapshot's own follow older rules."""
        if (folder / "text").exists():
            self.word_indexes = TextIndex(folder / "text"), TextIndex(folder / "captions")


class WebIndexOnDemand:
    """It is made from the whole snapshot, and shared by the parts that conditions leave visible."""

    def __init__(self, folder: Path, manifest: Manifest, corpus: Corpus, graph: GraphFiles) -> None:
        self._manifest, self._corpus, self._graph = manifest, corpus, graph
        self._lock = threading.Lock()
        is_stored = f"{STORED_AT}/{LAST_FILE}" in manifest.files
        self._index = WebIndex(folder / STORED_AT, len(corpus.pages)) if is_stored else None

    def get(self) -> WebIndex:
        with self._lock:
            if self._index is None:
                folder = cache_folder(WEB) / self._manifest.id
                with FileLock(cache_folder("locks") / f"{WEB}-{folder.name}"):
                    if not _is_whole(folder):
                        self._derive(folder)
                    self._index = WebIndex(folder, len(self._corpus.pages))
            return self._index

    def _derive(self, folder: Path) -> None:
        from .indexing import write_web_index

        clear_remains(folder)
        clear_remains(draft := folder.with_suffix(".draft"))
        with removing(draft):
            write_web_index(draft, self._corpus, self._graph, self._manifest.results_version)
            unmap_unused()
            draft.rename(folder)


def sizes_in(folder: Path) -> str:
    files = {each.relative_to(folder).as_posix(): each for each in folder.rglob("*") if each.is_file()}
    return "".join(f"{name} {files[name].stat().st_size}\n" for name in sorted(files) if name != LAST_FILE)


def _is_whole(folder: Path) -> bool:
    """A cleaner of caches may have taken some of the files."""
    return (folder / LAST_FILE).is_file() and (folder / LAST_FILE).read_bytes() == sizes_in(folder).encode()
