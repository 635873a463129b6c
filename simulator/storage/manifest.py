"""`manifest.json`: what a snapshot holds, and the id that names it."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from ...common.canonical import digest
from ...common.errors import StillwebError
from ...common.files import check_format, write_json
from ..encoders.base import EncoderSpec
from ..versions import RESULTS_VERSIONS

FORMAT_VERSION = 3
"""Format 2 adds redirects. 3 adds partitions of vectors, and a default ranker.

A snapshot is written in the lowest format that holds it.
"""
OWN_RANKERS = ("bm25", "web", "dense", "hybrid", "whoosh")
"""A snapshot may be a stranger's, so it cannot name code to run."""
MANIFEST = "manifest.json"

# The files that hold a snapshot's content. The others are indexes that follow from these, or containers
# of bytes whose hashes the records hold.
_CONTENT = (
    *(f"pages/{table}." for table in ("urls", "records", "texts", "links", "images")),
    *(f"pictures/{table}." for table in ("urls", "records")),
    "graph/terms.",
    "graph/spo.",
    "redirects.",
    "vectors/",
)


def is_snapshot_folder(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and (folder / "pages/urls.i64").is_file()


@dataclass(frozen=True)
class Manifest:
    format: int
    results_version: int
    id: str
    counts: dict[str, int]
    recipe: dict[str, Any]
    sources: list[dict[str, Any]]
    skipped: list[dict[str, str]]
    encoders: dict[str, dict[str, Any]]
    libraries: dict[str, str]
    probes: list[dict[str, Any]]
    files: dict[str, dict[str, Any]]
    """For each file, its `bytes` and `sha256`."""

    def encoder(self, modality: str) -> EncoderSpec | None:
        return EncoderSpec(**self.encoders[modality]) if modality in self.encoders else None

    @property
    def ranker(self) -> str:
        return str(self.recipe.get("ranker", "bm25"))

    def content_id(self) -> str:
        return digest(
            {
                **({"ranker": self.ranker} if "ranker" in self.recipe else {}),
                "results_version": self.results_version,
                "regions": self.recipe["regions"],
                # A model's name can be a folder of one machine; its revision says which it is.
                "encoders": {key: [spec["revision"], spec["scale"]] for key, spec in self.encoders.items()},
                "content": {
                    name: file["sha256"] for name, file in self.files.items() if name.startswith(_CONTENT)
                },
            }
        )[:32]

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, asdict(self))

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        if not (folder / MANIFEST).is_file():
            raise StillwebError(
                f"{folder} holds no snapshot. Make one with: stillweb build SOURCE --out {folder}"
            )
        try:
            stored = json.loads((folder / MANIFEST).read_bytes())
            check_format(f"The snapshot {folder}", stored.get("format"), FORMAT_VERSION)
            check_format(f"The ranking of {folder}", stored.get("results_version"), max(RESULTS_VERSIONS))
            manifest = cls(**{field.name: stored[field.name] for field in fields(cls)})
            if manifest.content_id() != manifest.id:
                raise ValueError("its id does not match its content")
            if manifest.ranker not in OWN_RANKERS:
                raise ValueError("its ranker is none of Stillweb's own")
            if any(
                ".." in name or name.startswith("/") or {"\\", ":"} & set(name) for name in manifest.files
            ):
                raise ValueError("it lists a file outside the snapshot")
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise StillwebError(f"{folder / MANIFEST} is damaged: {cause}.") from error
        return manifest
