"""Find submissions as students hand them in, and copy one to run it."""

import shutil
from pathlib import Path

from ..common.canonical import digest
from ..common.errors import StillwebError
from ..common.files import file_sha256

MAIN = "submission.py"
_MOST_FILES, _MOST_BYTES = 1000, 20 * 2**20
_LITTER = (".", "__MACOSX", "__pycache__")


def find_submissions(path: Path, out: Path) -> dict[str, Path]:
    """By name. A file, or a folder with a submission.py, is one; any other folder holds one an entry."""
    if not path.exists():
        raise StillwebError(f"There is no submission {path}.")
    if path.is_file() or (path / MAIN).is_file():
        return {path.resolve().name.removesuffix(".py") or "submission": path}
    entries = [
        each
        for each in sorted(path.iterdir())
        if not each.name.startswith(_LITTER) and each.resolve() != out.resolve()
    ]
    if not entries:
        raise StillwebError(f"{path} holds no submission.")
    names = [each.name.removesuffix(".py") for each in entries]
    return {
        name if names.count(name) == 1 else each.name: each for name, each in zip(names, entries, strict=True)
    }


def _files(submission: Path) -> dict[Path, Path]:
    """By their paths in a copy. Links are left out: one could lead to another student's work."""
    if submission.is_file():
        if submission.suffix.lower() != ".py":
            raise StillwebError(f"{submission.name} is not a .py file. If it is an archive, unpack it.")
        files = {Path(MAIN): submission}
    else:
        paths = (each for each in sorted(submission.rglob("*")) if each.is_file() and not each.is_symlink())
        named = ((each.relative_to(submission), each) for each in paths)
        files = {name: each for name, each in named if not any(p.startswith(_LITTER) for p in name.parts)}
    if len(files) > _MOST_FILES or sum(each.stat().st_size for each in files.values()) > _MOST_BYTES:
        raise StillwebError(f"A submission may have {_MOST_FILES:,} files and {_MOST_BYTES // 2**20} MB.")
    return files


def content_hash(submission: Path) -> str:
    return digest({name.as_posix(): file_sha256(each) for name, each in _files(submission).items()})


def copy_to(folder: Path, submission: Path) -> Path:
    """Gives the copy of the file to run: submission.py, or else the only Python file."""
    files = _files(submission)
    programs = [name for name in files if name.name == MAIN] or [n for n in files if n.suffix == ".py"]
    if len(programs) != 1:
        raise StillwebError(f"It needs one {MAIN}, or one Python file. Found: {len(programs)}.")
    for name, each in files.items():
        copy = folder / (name.with_name(MAIN) if name == programs[0] else name)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(each, copy)
    return folder / programs[0].with_name(MAIN)
