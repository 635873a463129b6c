"""A request's threads are chosen by what it does, and not by the words in its address."""

import asyncio
import json
import threading
from functools import partial

import httpx
import pytest

from helpers import SITE, serving
from stillweb.serving.app import App
from stillweb.serving.http.pools import Pools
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


def test_a_slow_job_holds_up_neither_the_event_loop_nor_the_other_jobs():
    async def work():
        pools, first, second = Pools(), threading.Event(), threading.Event()
        slow = pools.run("text", partial(first.wait, 20))
        quick = [pools.run("text", partial(divmod, 6, number)) for number in (4, 0, 3)]
        one, failure, other = await asyncio.gather(*quick, return_exceptions=True)
        assert (one, type(failure), other, slow.done()) == ((1, 2), ZeroDivisionError, (2, 0), False)
        # With both threads held, a job waits until one is free.
        held, dropped, last = (pools.run("text", each) for each in (partial(second.wait, 20), list, dict))
        await asyncio.sleep(0.1)
        assert dropped.cancel() and not last.done()
        first.set()
        assert await last == {} and await slow
        second.set()
        assert await held

    asyncio.run(asyncio.wait_for(work(), 10))
