"""Open the index of the `web` ranker. The snapshot holds it, or else it is derived once and cached."""

import threading
from pathlib import Path

from filelock import FileLock

from ...common.files import cache_folder
from ...common.removal import clear_remains, removing, unmap_unused
from ...corpus.store import Corpus
from ...kg.graph import GraphFiles
from ..storage.manifest import Manifest
from .index import LAST_FILE, STORED_AT, WEB, WebIndex, sizes_in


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


def _is_whole(folder: Path) -> bool:
    """A cleaner of caches may have taken some of the files."""
    return (folder / LAST_FILE).is_file() and (folder / LAST_FILE).read_bytes() == sizes_in(folder).encode()
