import json

from stillweb.serving.http.messages import Request
from stillweb.serving.quick import QuickSearch
from stillweb.simulator import Web, kernels

TOKEN = "sixteen-letters-long"


def search(body, **headers):
    headers = {"content-type": "application/json", **headers}
    return Request("POST", "http://localhost", "/api/web_search", "", headers, json.dumps(body).encode())


def test_a_small_snapshot_gets_the_kernel_once_it_pays_off(harbour_folder, monkeypatch):
    monkeypatch.setattr(kernels, "_CALLS_BEFORE_LOADING", 1)
    web, asked = Web.open(harbour_folder), search({"query": "ferry"})
    quick, hits = QuickSearch(web, None), web.search("ferry")
    assert quick.answer(asked) is None
    web.search("ferry")
    quick._replies.result()
    assert json.loads(quick.answer(asked).body) == list(map(vars, hits)) != []


def test_it_passes_over_no_token_limit_condition_or_ranker(harbour_folder, monkeypatch):
    monkeypatch.setattr(kernels, "LARGE", 0)
    web, key = Web.open(harbour_folder), {"x-api-key": TOKEN}
    web.search("ferry")
    quick = QuickSearch(web, TOKEN)
    assert quick.answer(search({"query": "ferry"}, **key)).status == 200
    assert quick.answer(search({"query": "ferry"})) is None
    for body in ({"query": "ferry", "k": 0}, {"query": "ferry " * 60}, {"query": "ferry", "other": 1}):
        assert quick.answer(search(body, **key)) is None
    for options in ({"conditions": {"k": 1}}, {"ranker": "whoosh"}):
        other = Web.open(harbour_folder, **options)
        other.search("ferry", ranker="bm25")
        assert QuickSearch(other, None).answer(search({"query": "ferry"})) is None
