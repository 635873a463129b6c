"""A user's agent: import it, and know it by its source."""

import ast
import importlib
import inspect
import site
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import cache_from_source, resolve_name
from pathlib import Path

from ..common.canonical import sha256
from ..common.errors import StillwebError
from .episode import Agent

Source = dict[str, str]
"""A hash for each of the user's own modules that the agent is made of."""
_SEEN = "__stillweb_source__"


def import_agent(name: str) -> tuple[Agent, Source]:
    module_name, _, attribute = name.partition(":")
    # A console script, unlike `python`, does not look in the working directory.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        module = importlib.import_module(module_name)
        files = _own_files(module_name, getattr(module, "__file__", None))
        source = {each: _hash(path.read_bytes()) for each, path in files.items()}
        # Python would go on running what it imported before the files were edited.
        if getattr(module, _SEEN, source) != source and module_name != "__main__":
            for each, path in files.items():
                sys.modules.pop(each, None)
                Path(cache_from_source(str(path))).unlink(missing_ok=True)
            module = importlib.import_module(module_name)
        setattr(module, _SEEN, source)
        agent: Agent = getattr(module, attribute)
    except Exception as error:  # The user's module can raise anything.
        raise StillwebError(f"Cannot load the agent {name}: {type(error).__name__}: {error}") from error
    if not callable(agent):
        raise StillwebError(f"The agent {name} must be a callable that takes (question, web, model).")
    if not source:
        with suppress(OSError, TypeError):  # A notebook has no file, but keeps its cells' text.
            source = {module_name: _hash(inspect.getsource(agent).encode())}
    return agent, source


def _hash(code: bytes) -> str:
    return sha256(code.replace(b"\r\n", b"\n"))[:16]


def _own_files(module: str, file: str | None) -> dict[str, Path]:
    """The module, and what it imports from the folder that holds it. Installed libraries are left out."""
    if not (file and file.endswith(".py") and Path(file).is_file()):
        return {}
    root = Path(file).parents[module.count(".") + (Path(file).stem == "__init__")]
    is_installed = str(root) in (*site.getsitepackages(), site.getusersitepackages())
    files, waiting = {}, [(module, Path(file))]
    while waiting:
        name, path = waiting.pop()
        if name in files:
            continue
        files[name] = path
        for imported in _imports(name, path):
            top = imported.partition(".")[0]
            if top != "stillweb" and (not is_installed or top == module.partition(".")[0]):
                stem = root.joinpath(*imported.split("."))
                waiting += [
                    (imported, e) for e in (stem / "__init__.py", stem.with_suffix(".py")) if e.is_file()
                ]
    return dict(sorted(files.items()))


def _imports(module: str, path: Path) -> Iterator[str]:
    """Every name that might be a module, with the packages above it."""
    package, names = module if path.stem == "__init__" else module.rpartition(".")[0], [module]
    with suppress(SyntaxError, ImportError):  # Importing it says what is wrong, if that line is ever reached.
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names += (each.name for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                names += (f"{base}.{each.name}" for each in node.names)
    for parts in (name.split(".") for name in names):
        yield from (".".join(parts[:end]) for end in range(1, len(parts) + 1))
