import httpx
import pytest

from helpers import serving, web_of
from stillweb.serving.app import App
from stillweb.simulator import Web


@pytest.fixture(scope="session")
def frozen(harbour_folder, tmp_path_factory):
    return Web.open(harbour_folder, image_ranker="basic", uploads=tmp_path_factory.mktemp("uploads"))


@pytest.fixture(scope="session")
def server(frozen):
    with serving(App(frozen)) as url:
        yield url


@pytest.fixture(scope="session")
def client(server):
    with httpx.Client(base_url=server, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture(scope="session")
def news(tmp_path_factory):
    rows = [
        {
            "url": "https://a.test/old",
            "title": "Old storm",
            "text": "storm one",
            "date": "2019-05-01",
            "lang": "en",
        },
        {
            "url": "https://a.test/new",
            "title": "New gale",
            "text": "storm two",
            "date": "2021-03-04",
            "lang": "fr",
        },
        {"url": "https://b.test/last", "title": "Last", "text": "storm three", "date": "2021-03-20"},
        {"url": "https://b.test/undated", "title": "Undated", "text": "storm four"},
    ]
    with (
        serving(App(web_of(tmp_path_factory.mktemp("news"), rows))) as url,
        httpx.Client(base_url=url) as client,
    ):
        yield client
