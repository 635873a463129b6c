"""A request's threads are chosen by what it does, and not by the words in its address."""

import json
import threading

import httpx
import pytest

from helpers import SITE, serving
from stillweb.serving.app import App
from stillweb.serving.services.router import Site


@pytest.mark.parametrize(
    ("line", "body", "pool"),
    [
        ("GET /serpapi/search?q=crop+rotation", None, "text"),
        ("GET /serpapi/search?q=Tern&tbm=isch", None, "pictures"),
        ("POST /serpapi/search", {"engine": "google_images", "q": "Tern"}, "pictures"),
        ("POST /tavily/search", {"query": "lens"}, "text"),
        ("POST /tavily/search", {"query": "Tern", "include_images": True}, "pictures"),
        ("POST /tavily/search", {"query": "Tern", "include_images": True, "long": "a" * 10**5}, "pictures"),
        ("POST /tavily/search", {"query": "Tern", "include_images": []}, "text"),
        ("POST /serper/images", {"q": "Tern"}, "pictures"),
        ("GET /searxng/search?q=upload&format=json", None, "text"),
        ("GET /searxng/search?q=Tern&categories=images&format=json", None, "pictures"),
        (f"GET /jina/{SITE}reverse/lens", None, "text"),
        ("GET /?q=Tern&tab=images", None, "pictures"),
        ("GET /sparql?query=ASK{}", None, "graph"),
        ("POST /retrieve", {"queries": ["Tern"]}, "batches"),
    ],
)
def test_the_threads_that_answer(harbour, monkeypatch, line, body, pool):
    names, answer = [], Site.respond

    def noted(*given):
        names.append(threading.current_thread().name)
        return answer(*given)

    monkeypatch.setattr(Site, "respond", noted)
    method, target = line.split()
    with serving(App(harbour)) as url:
        assert httpx.request(method, url + target, content=body and json.dumps(body)).status_code < 500
    assert [name.partition("_")[0] for name in names] == [pool]
