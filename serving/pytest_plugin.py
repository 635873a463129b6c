"""The pytest plugin. pytest imports it in every run, so it imports the rest only when a test asks."""

import hashlib
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pytest

if TYPE_CHECKING:
    from ..simulator import Web
    from .interception.session import Session
    from .services.calls import Call

_WORLD = ("pages", "images", "facts")
_OPENING = ("id", "ranker", "image_ranker", "conditions")
_NETWORK = ("allow", "tape", "intercept")
_INTERCEPTION: "pytest.StashKey[Session]" = pytest.StashKey()
_OPENED: "pytest.StashKey[dict[str, Web]]" = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("stillweb")
    group.addoption(
        "--tape",
        action="append",
        default=[],
        metavar="HOST",
        dest="stillweb_tape",
        help="replay calls to this model host",
    )
    group.addoption(
        "--tape-record", action="store_true", dest="stillweb_record", help="record the calls that tapes lack"
    )
    parser.addini(
        "stillweb_snapshot", "the default snapshot: a path from the configuration file, or a built-in name"
    )
    parser.addini("stillweb_image_ranker", "model (default) or basic")
    parser.addini("stillweb_allow", "hosts that pass through", "args")
    parser.addini("stillweb_tape", "model hosts whose calls are replayed", "args")


def pytest_configure(config: pytest.Config) -> None:
    arguments = ", ".join(f"{name}=" for name in (*_WORLD, *_OPENING, *_NETWORK))
    config.addinivalue_line(
        "markers", f"stillweb(snapshot, {arguments}): answer the test's requests from a frozen web"
    )


def _options(node: pytest.Item) -> dict[str, Any]:
    """A test's marker adds to its class's and its module's, and a nearer world replaces a farther one."""
    options: dict[str, Any] = {}
    for marker in reversed(list(node.iter_markers("stillweb"))):
        given = dict(zip(["snapshot"], marker.args, strict=False)) | dict(marker.kwargs)
        known = ("snapshot", *_WORLD, *_OPENING, *_NETWORK)
        if len(marker.args) > 1 or given.keys() - known:
            pytest.fail(f"The stillweb marker takes: {', '.join(known)}.", pytrace=False)
        if given.keys() & {"snapshot", *_WORLD}:
            options = {
                name: value for name, value in options.items() if name not in ("snapshot", "id", *_WORLD)
            }
        options |= given
    return options


@contextmanager
def _plain_errors() -> Iterator[None]:
    from ..common.errors import StillwebError

    try:
        yield
    except StillwebError as error:
        raise pytest.fail.Exception(f"stillweb: {error}", pytrace=False) from None


def _open(request: pytest.FixtureRequest, options: dict[str, Any]) -> "Web":
    from ..simulator import Web

    config, opening = request.config, {name: options[name] for name in _OPENING if name in options}
    if isinstance(opening.get("conditions"), str | Path):
        opening["conditions"] = request.path.parent / opening["conditions"]
    folders = request.getfixturevalue("tmp_path_factory")
    if world := {name: options[name] for name in _WORLD if name in options}:
        from ..simulator.builder.inline import declare

        folder = folders.mktemp("stillweb")
        declare(folder / "world", request.path.parent, **world)
        return Web.open(folder / "world", uploads=folder / "uploads", **{"image_ranker": "basic"} | opening)
    name = options.get("snapshot") or config.getini("stillweb_snapshot")
    if not name and "make_web" in request.fixturenames:
        return _open(request, {"pages": {"/": "This test has not declared its world yet."}})
    if not name:
        message = (
            "Name a snapshot with @pytest.mark.stillweb(...), or as stillweb_snapshot in pytest's settings."
        )
        pytest.fail(message, pytrace=False)
    beside = config.inipath.parent if config.inipath else config.rootpath
    places = (folder / name for folder in ([request.path.parent] if "snapshot" in options else []) + [beside])
    snapshot = next((place for place in places if place.exists()), name)
    opening = {"image_ranker": config.getini("stillweb_image_ranker") or "model"} | opening
    opened, key = config.stash.setdefault(_OPENED, {}), repr((snapshot, opening))
    if key not in opened or "conditions" in opening:  # Faults count retries, which no other test may share.
        opened[key] = Web.open(snapshot, uploads=folders.mktemp("stillweb"), **opening)
    return opened[key]


def _tape_file(node: pytest.Item) -> Path:
    """One for each test, so that workers never share one."""
    name = node.nodeid.partition("::")[2].replace("::", ".")
    safe = re.sub(r"[^A-Za-z0-9_.]", "_", name)[:80]
    suffix = "" if safe == name else f"-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    return node.path.parent / "tapes" / node.path.stem / f"{safe}{suffix}.jsonl"


@contextmanager
def _intercepted(request: pytest.FixtureRequest, web: "Web", options: dict[str, Any]) -> Iterator[None]:
    from .interception import intercept

    def hosts(name: str) -> list[str]:
        given = options.get(name, [])
        return [*request.config.getini(f"stillweb_{name}"), *([given] if isinstance(given, str) else given)]

    taped, recording = (
        hosts("tape") + request.config.getoption("stillweb_tape"),
        request.config.getoption("stillweb_record"),
    )
    with intercept(
        web, allow=hosts("allow"), tape=taped, tape_file=_tape_file(request.node), record=recording
    ) as session:
        request.node.stash[_INTERCEPTION] = cast("Session", session)
        yield


@pytest.fixture
def _stillweb_web(request: pytest.FixtureRequest) -> "Web":
    with _plain_errors():
        return _open(request, _options(request.node))


@pytest.fixture
def _stillweb_interception(request: pytest.FixtureRequest, _stillweb_web: "Web") -> Iterator[None]:
    options = _options(request.node)
    with ExitStack() as stack:
        with _plain_errors():
            if options.get("intercept", True):
                stack.enter_context(_intercepted(request, _stillweb_web, options))
        yield


@pytest.fixture
def web(_stillweb_web: "Web") -> "Web":
    """The `Web` that the test's marker names or declares, or else the default snapshot."""
    return _stillweb_web


@pytest.fixture
def web_calls(request: pytest.FixtureRequest, _stillweb_interception: None) -> "list[Call]":
    """The requests that the test has made so far. Asking for them turns interception on."""
    session = request.node.stash.get(_INTERCEPTION, None)
    return session.calls if session else []


@pytest.fixture
def make_web(request: pytest.FixtureRequest, _stillweb_interception: None) -> "Callable[..., Web]":
    """Declare a world in the test's body. From then on it answers the test's requests."""

    def make(pages: Any = None, images: Any = None, facts: str = "") -> "Web":
        with _plain_errors():
            made = _open(request, _options(request.node) | {"pages": pages, "images": images, "facts": facts})
        if session := request.node.stash.get(_INTERCEPTION, None):
            session.answer_from(made)
        return made

    return make


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    names = getattr(item, "fixturenames", None)
    if names is not None and item.get_closest_marker("stillweb") and "_stillweb_interception" not in names:
        # Parametrised tests share one list, and not all of them need have the marker.
        item.fixturenames = ["_stillweb_interception", *names]  # type: ignore[attr-defined]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """An agent may swallow a failed request, so the test is failed from here."""
    try:
        result = yield
    except Exception as error:
        if trouble := _trouble(item):
            error.add_note(trouble)
        raise
    if trouble := _trouble(item):
        pytest.fail(trouble, pytrace=False)
    return result


def _trouble(item: pytest.Item) -> str:
    session = item.stash.get(_INTERCEPTION, None)
    if session is None:
        return ""
    strays = list(dict.fromkeys(call.url for call in session.calls if call.service == "unknown"))
    heading = [
        "The test reached hosts that are not in its web. Add their pages, or name them in allow= or tape=:"
    ]
    return "\n".join([*(heading + strays if strays else []), *dict.fromkeys(session.problems)])
