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
from types import ModuleType

from ..common.canonical import sha256
from ..common.errors import StillwebError
from ..common.registry import imported
from .interface import AgentSpec

Source = dict[str, str]
"""A hash for each of the user's own modules that the agent is made of."""
_SEEN = "__stillweb_source__"


def import_agent(reference: str) -> tuple[AgentSpec, Source]:
    """`reference` is `module:object`, where the object is an agent or its `AgentSpec`."""
    own, module = imported("agent", reference, _as_it_is_now), reference.partition(":")[0]
    if not (callable(own) or isinstance(own, AgentSpec)):
        raise StillwebError(
            f"The agent {reference} must be a callable that takes (question, web, model), or an AgentSpec."
        )
    source = getattr(sys.modules[module], _SEEN)
    if not source:
        with suppress(OSError, TypeError):  # A notebook has no file, but keeps its cells' text.
            source = {module: _hash(inspect.getsource(own if callable(own) else own.make).encode())}
    return AgentSpec(lambda settings: own) if callable(own) else own, source


def _as_it_is_now(name: str) -> ModuleType:
    module = importlib.import_module(name)
    files = _own_files(name, getattr(module, "__file__", None))
    source = {each: _hash(path.read_bytes()) for each, path in files.items()}
    # Python would go on running what it imported before the files were edited.
    if getattr(module, _SEEN, source) != source and name != "__main__":
        for each, path in files.items():
            sys.modules.pop(each, None)
            Path(cache_from_source(str(path))).unlink(missing_ok=True)
        module = importlib.import_module(name)
    setattr(module, _SEEN, source)
    return module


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
        for wanted in _imports(name, path):
            top = wanted.partition(".")[0]
            if top != "stillweb" and (not is_installed or top == module.partition(".")[0]):
                stem = root.joinpath(*wanted.split("."))
                waiting += [
                    (wanted, e) for e in (stem / "__init__.py", stem.with_suffix(".py")) if e.is_file()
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
