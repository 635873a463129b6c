"""Each folder imports only from those above it, and no modules import each other in a circle."""

import ast
import subprocess
import sys
import tomllib
from pathlib import Path

import networkx
import pytest

from helpers import TESTS

ROOT = TESTS.parent
LAYERS = (
    "common corpus kg snapshots simulator agents tasks runs training evaluation course serving cli".split()
)
SOURCES = [path.relative_to(ROOT) for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]


def imported_names(source, package):
    """Wherever the import stands: at the top, in a function or under TYPE_CHECKING."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, module = getattr(node, "level", 0), getattr(node, "module", None)
            start = ["stillweb", *package][: len(package) + 2 - level] if level else []
            for alias in node.names:
                name = ".".join(filter(None, [*start, module, alias.name])).split(".")
                if name[0] == "stillweb":
                    yield tuple(name[1:])


def imported_layers(source, package):
    return [name[0] for name in imported_names(source, package)]


def import_circles(sources):
    """`sources` has each file's text by its path. An import leads to the longest module that it spells."""
    paths = {path.with_suffix("").parts[: -1 if path.stem == "__init__" else None]: path for path in sources}
    graph = networkx.DiGraph()
    for path, source in sources.items():
        for name in imported_names(source, path.parts[:-1]):
            module = next(name[:end] for end in range(len(name), 0, -1) if name[:end] in paths)
            graph.add_edge(path.as_posix(), paths[module].as_posix())
    return [sorted(each) for each in networkx.strongly_connected_components(graph) if len(each) > 1]


def test_the_check_sees_a_circle_through_a_deferred_import_and_a_package():
    sources = {
        Path("kg/__init__.py"): "from .a import A",
        Path("kg/a.py"): "def f():\n    from . import b",
        Path("kg/b.py"): "if TYPE_CHECKING:\n    from stillweb.kg import A",
        Path("kg/c.py"): "from .a import A",
    }
    assert import_circles(sources) == [["kg/__init__.py", "kg/a.py", "kg/b.py"]]


def test_no_modules_import_each_other_in_a_circle():
    assert import_circles({path: (ROOT / path).read_text("utf-8") for path in SOURCES}) == []


def test_the_root_imports_nothing_heavy_until_a_name_is_used():
    code = """
import sys, stillweb, stillweb.serving.pytest_plugin
assert not {"numpy", "PIL", "pydantic"} & {*sys.modules}
from stillweb import Web, build, run
assert run.__module__ == "stillweb.runs.run"
assert not {"torch", "transformers", "matplotlib", "openai", "anthropic", "numba", "fastapi"} & {*sys.modules}
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "source", ["from ...cli import x", "from ... import cli", "def f(): import stillweb.cli.main"]
)
def test_the_check_sees_each_form_of_import(source):
    assert list(imported_layers(source, ("corpus", "readers"))) == ["cli"]


def test_imports_point_upwards():
    wrong = [
        (path.as_posix(), layer)
        for path in SOURCES
        for layer in imported_layers((ROOT / path).read_text("utf-8"), path.parts[:-1])
        if LAYERS.index(layer) > LAYERS.index(path.parts[0])
    ]
    assert wrong == []


def test_every_folder_is_packaged():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert set(listed) == {"stillweb"} | {".".join(("stillweb", *path.parts[:-1])) for path in SOURCES}
