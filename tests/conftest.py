import os
import socket
from functools import cache
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings
from shared_data import DATA

from helpers import FICTION, write_harbour
from stillweb.agents.models.hosted.vendors import JUDGE_KEY, VENDORS
from stillweb.simulator import Web, build
from stillweb.simulator.encoders import lazy

settings.register_profile(
    "stillweb",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("stillweb")


def pytest_collection_modifyitems(items):
    """Files with real models or sites go first, so that no worker is left alone with one at the end."""
    heavy = {
        item.path for item in items if item.get_closest_marker("models") or item.get_closest_marker("slow")
    }
    items.sort(key=lambda item: item.path not in heavy)


def pytest_runtest_setup(item):
    if marker := item.get_closest_marker("models"):
        extra = marker.kwargs.get("extra", "models")
        if find_spec({"models": "torch", "int8": "ml_dtypes"}[extra]) is None:
            pytest.skip(f"needs the {extra!r} extra")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every package, so a test that skips for want of one would never run anywhere."""
    report = yield
    if report.skipped and os.environ.get("STILLWEB_TEST_EVERYTHING") and not hasattr(report, "wasxfail"):
        reason = report.longrepr[-1]
        if "could not import" in reason or "needs " in reason:
            report.outcome, report.longrepr = "failed", f"{reason}, and CI may not skip it"
    return report


pytest_make_collect_report = pytest_runtest_makereport


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        # The workers of one run share it, and so build each world once.
        own = tmp_path_factory.getbasetemp()
        patch.setenv(
            "STILLWEB_CACHE", str((own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "cache")
        )
        patch.setenv("STILLWEB_QUIET", "1")
        for vendor in VENDORS.values():
            for name in (*vendor.key_variables, vendor.url_variable, JUDGE_KEY):
                patch.delenv(name, raising=False)
        yield


@pytest.fixture(autouse=True)
def loopback_only(request, monkeypatch):
    """Every connection starts with a look-up. Only the tests that download a model may leave the machine."""
    if request.node.get_closest_marker("models"):
        return
    look_up = socket.getaddrinfo

    def guarded(host, *arguments, **options):
        if host not in ("127.0.0.1", "localhost", "::1", None):
            pytest.fail(f"The test tried to reach {host}")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


load_once = cache(lazy._load)


@pytest.fixture(autouse=True)
def one_siglip(request, monkeypatch):
    """Each `Web` would load its own."""
    if request.node.get_closest_marker("models"):
        load = lazy._load
        monkeypatch.setattr(
            lazy, "_load", lambda name, *rest: (load_once if name == lazy.SIGLIP2.name else load)(name, *rest)
        )


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no data sets: set STILLWEB_TEST_DATA")
    return DATA


@pytest.fixture(scope="session")
def harbour_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harbour")
    build(write_harbour(folder / "sources"), folder / "snapshot", image_encoder="none")
    return folder / "snapshot"


@pytest.fixture(scope="session")
def harbour(harbour_folder):
    return Web.open(harbour_folder, image_ranker="basic")


@pytest.fixture(scope="session")
def atlas():
    return Web.open("atlas", image_ranker="basic")


@pytest.fixture(scope="session")
def fiction():
    return Web.open(FICTION)
