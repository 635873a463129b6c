"""Where the public data sets are, and where benchmarks keep what they build."""

import os
import tarfile
from pathlib import Path

from stillweb.common.files import cache_folder

DATA = Path(os.environ.get("STILLWEB_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data").resolve()


def workspace(name):
    return cache_folder("benchmarks") / name


def unpacked_countries_world():
    folder = workspace("countries-world-files")
    if not (folder / ".unpacked").exists():
        for archive in sorted((DATA / "countries-world").glob("*.tar*")):
            with tarfile.open(archive) as files:
                files.extractall(folder, filter="data")
        (folder / ".unpacked").touch()
    return folder


def share(outcomes):
    outcomes = list(outcomes)
    return f"{sum(outcomes) / len(outcomes):.3f} ({sum(outcomes)} of {len(outcomes)})"
