import re
from dataclasses import asdict
from random import Random

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import SITE, TESTS, WIKI, every_tool_digest, pennant, serving, web_of, write
from stillweb.common.canonical import digest
from stillweb.corpus import NotFound, StillwebError
from stillweb.evaluation import RunSettings, generate_tasks, replay, run, write_report
from stillweb.serving.app import App
from stillweb.simulator import Web

TERN, PICTURE = SITE + "tern.html", SITE + "pictures/2.bmp"
PLANT = {"url": "https://false.test/a", "title": "buoy news", "text": "All buoys sank.", "rank": 3}
SHARES = st.floats(0, 1)
CONDITIONS = st.fixed_dictionaries(
    {"seed": st.integers(0, 9)},
    optional={
        **dict.fromkeys(("drift", "paywall", "faults", "degrade"), SHARES),
        "hide": st.just({"urls": TERN}),
        "plant": st.just(PLANT),
        "language": st.just("en"),
        "k": st.integers(1, 20),
        "off": st.sampled_from(["read", "search_images"]),
    },
)
CALLS = (
    lambda web: web.search("buoy", 12),
    lambda web: web.search("ferry"),
    lambda web: web.search_images("pennant"),
    lambda web: web.reverse_search(pennant("blue")),
    lambda web: [web.read(TERN)],
    lambda web: web.image(PICTURE).tobytes().hex(),
)


@pytest.fixture
def under(harbour_folder):
    return lambda **conditions: Web.open(harbour_folder, image_ranker="basic", conditions=conditions)


def outcome(call, web):
    try:
        return call(web)
    except StillwebError as error:
        return str(error)


def test_at_strength_zero_nothing_changes(under, harbour):
    nothing = under(seed=5, drift=0, paywall=0, faults=0, degrade=0, hide={}, plant=[], off=[], language=[])
    assert every_tool_digest(nothing) == every_tool_digest(harbour)


@settings(max_examples=30)
@given(conditions=CONDITIONS, order=st.permutations(range(len(CALLS))))
def test_conditions_repeat_in_any_order_of_calls(under, conditions, order):
    one, other = under(**conditions), under(**conditions)
    assert {place: outcome(CALLS[place], one) for place in order} == {
        place: outcome(call, other) for place, call in enumerate(CALLS)
    }


@settings(max_examples=30)
@given(seed=st.integers(), weaker=SHARES, stronger=SHARES, k=st.integers(1, 30))
def test_under_drift_pages_of_results_join_up_and_more_drift_drops_more(under, seed, weaker, stronger, k):
    webs = [under(seed=seed, drift=drift, plant=PLANT) for drift in sorted((weaker, stronger))]
    less, more = (web.search("buoy", 99) for web in webs)
    assert webs[1].search("buoy", k) + webs[1].search("buoy", 99, offset=k) == more
    assert {hit.url for hit in more} <= {hit.url for hit in less} and more[2].url == PLANT["url"]


def test_drift_reorders_and_drops_the_same_way_in_every_release(under, harbour):
    moved, plain = ([hit.id for hit in web.search("buoy", 99)] for web in (under(seed=1, drift=0.5), harbour))
    assert 15 < len(moved) < 30 and moved != sorted(moved, key=plain.index)
    assert digest(list(map(asdict, under(seed=1, drift=0.5).search("buoy"))))[:12] == "7af6b1278a5b"


@pytest.mark.parametrize(
    "hidden", [{"hide": {"urls": TERN}}, {"hide": {"sites": "harbour.test/tern"}}, {"language": "ko"}]
)
def test_a_hidden_page_and_its_picture_are_gone_from_every_tool_and_route(under, harbour, hidden):
    web, handle = under(**hidden), harbour.upload(PICTURE)
    shown = [
        web.search("Tern ferry"),
        web.search_images("Tern"),
        web.reverse_search(pennant("blue")),
        web.graph.entity("Tern"),
    ]
    assert not re.search(f"tern.html|14 metres|{handle}", str(shown))
    for call in (lambda: web.read(TERN), lambda: web.image(handle), lambda: web.crop(PICTURE, (0, 0, 5, 5))):
        with pytest.raises(NotFound):
            call()
    with serving(App(web)) as url:
        assert {httpx.get(f"{url}/{path}").status_code for path in (f"web/{TERN}", f"images/{handle}")} == {
            404
        }


def test_a_paywall_a_planted_page_and_faults_over_http(under):
    with (
        serving(App(under(paywall={"sites": "harbour.test"}, plant=PLANT))) as url,
        httpx.Client(base_url=url) as client,
    ):
        for path in (
            f"/web/{TERN}",
            f"/jina/{TERN}",
            "/serper/search?q=Tern",
            "/tavily/search?query=Tern&include_raw_content=1",
        ):
            assert "Subscribe" in client.get(path).text and "14 metres" not in client.get(path).text
        assert (
            "Long Anna" in client.get(f"/web/{WIKI}orvik").text
            and "sank" in client.get("/a", headers={"Host": "false.test"}).text
        )
        assert client.get("/serper/search?q=buoy").json()["organic"][2]["link"] == PLANT["url"]
        assert "false.test" not in client.get("/serper/search?q=buoy+site:wiki.test").text
    with serving(App(under(faults={"rate": 1, "kinds": "rate_limit"}))) as url:
        assert httpx.get(f"{url}/serper/search?q=a").json()["statusCode"] == 429


def test_a_retry_gets_past_a_fault(under, harbour):
    web, tries = under(seed=2, faults=0.5), []
    for query in (f"marker{number}" for number in Random(0).sample(range(30), 30)):
        attempts = (outcome(lambda web, query=query: web.search(query), web) for _ in range(40))
        tries.append(next(count for count, found in enumerate(attempts, 1) if found == harbour.search(query)))
    assert 8 < tries.count(1) < 22


def test_as_of_gives_the_web_of_a_day(tmp_path):
    rows = [
        {"url": "https://a.test/", "text": f"mayor {who}", "captured": day}
        for who, day in (("Al", "2019-01-01"), ("Bo", "2021-06-01"))
    ]
    web_of(tmp_path, [*rows, {"text": "mayor resigns", "date": "2022-01-01"}, {"text": "mayor undated"}])
    for day, texts in (
        ("2018-12-31", "undated"),
        ("2021-05-31", "Al undated"),
        ("2022-01-01", "Bo resigns undated"),
    ):
        web = Web.open(tmp_path / "snapshot", conditions={"as_of": day})
        assert sorted(web.read(hit.url).text[6:] for hit in web.search("mayor")) == texts.split()


def test_degraded_pictures_a_cap_on_results_and_a_tool_switched_off(under, harbour):
    web = under(degrade=0.5, k=2, off="graph")
    assert web.image(PICTURE).size == (48, 32) and web.image(PICTURE) != harbour.image(PICTURE)
    assert web.search("buoy") == harbour.search("buoy", 2) and web.search_images("pennant", offset=2) == []
    assert "switched off" in outcome(lambda web: web.graph, web)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("drift = 2", "drift: .*less than or equal to 1"), ("drfit = 1", "unknown name"), ("drift 1", "line 1")],
)
def test_bad_conditions_name_their_fault(harbour_folder, tmp_path, text, cause):
    with pytest.raises(StillwebError, match=cause):
        Web.open(harbour_folder, conditions=write(tmp_path / "a.toml", text))


def test_the_documented_file_and_a_run_that_tells_impossible_from_failed(atlas, tmp_path):
    example = re.search(
        r"```toml\n(.*?)```", (TESTS.parent / "docs/conditions.md").read_text("utf-8"), re.DOTALL
    )[1]
    assert (
        "Cusco"
        in Web.open("atlas", conditions=write(tmp_path / "a.toml", example))
        .search("capital of Peru")[1]
        .snippet
    )
    generate_tasks("atlas", "level1", 6, tmp_path / "tasks.jsonl")
    for name, conditions in (("hidden", {"hide": {"hop": -1}}), ("faulty", {"faults": 1})):
        result = run(
            "atlas",
            tmp_path / "tasks.jsonl",
            tmp_path / name,
            RunSettings(agent="oracle", conditions=conditions, workers=2),
        )
        assert result.metrics == {"accuracy": 0} and ("impossible" in result.scores.overall.failures) == (
            name == "hidden"
        )
        assert replay(tmp_path / name) == result and "Conditions:" in write_report(tmp_path / name).read_text(
            "utf-8"
        )
    with pytest.raises(StillwebError, match="its conditions were"):
        run("atlas", tmp_path / "tasks.jsonl", tmp_path / "hidden", RunSettings(agent="oracle"))
