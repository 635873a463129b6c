"""Each folder imports only from those above it."""

import ast
import tomllib

import pytest

from helpers import TESTS

ROOT = TESTS.parent
LAYERS = (
    "common corpus kg snapshots simulator agents tasks runs training evaluation course serving cli".split()
)
SOURCES = [path.relative_to(ROOT) for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]


def imported_layers(source, package):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, module = getattr(node, "level", 0), getattr(node, "module", None)
            start = ["stillweb", *package][: len(package) + 2 - level] if level else []
            for alias in node.names:
                name = ".".join(filter(None, [*start, module, alias.name])).split(".")
                if name[0] == "stillweb":
                    yield name[1]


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
