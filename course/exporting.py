"""The students' copy of the course."""

from pathlib import Path

from ..common.errors import StillwebError
from ..common.files import write_atomically

_FOR_LECTURERS = ("solution", "lecturer", ".", "__pycache__")


def export_course(course: Path, out: Path) -> list[Path]:
    """Everything but files and folders whose names start with "solution" or "lecturer"."""
    if not any(course.glob("*/starter.py")):
        raise StillwebError(f"{course} holds no course. Name the folder docs/course of Stillweb's source.")
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise StillwebError(f"{out} is not a new or empty folder. Choose another.")
    files = [each.relative_to(course) for each in sorted(course.rglob("*")) if each.is_file()]
    kept = [each for each in files if not any(part.lower().startswith(_FOR_LECTURERS) for part in each.parts)]
    for name in kept:
        write_atomically(out / name, (course / name).read_bytes())
    return [out / name for name in kept]
