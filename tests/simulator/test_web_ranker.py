"""The `web` ranker, with the real MiniLM in integers."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import TESTS, browser_at, chat_server, encoded, pennant, python, serving, write, write_rows
from stillweb import StillwebError, Web, build
from stillweb.cli.main import main
from stillweb.common.canonical import digest
from stillweb.common.files import cache_folder
from stillweb.corpus.words import WORD
from stillweb.evaluation import RunSettings, run
from stillweb.serving.app import App
from stillweb.simulator.encoders import lazy
from stillweb.simulator.forgiving.vocabulary import Vocabulary

pytestmark = pytest.mark.models(extra="int8")
SITE = "https://isles.test/"
PAGES = {
    "skarnholm": "# Skarnholm\n\n## Background\n\nIt was **settled** by sealers, who wintered in huts for "
    "many years before any house was built.\n\nCapital: Veldby, which lies at the head of a long and narrow "
    "fjord in the north.\n\nHighest point: Mount Orrin, 912 m, which has snow for nine months of the year."
    "\n\nCurrency: the skilling, which is divided into a hundred smaller coins called ore.\n\n"
    "Population: 48,210 at the last census, most of them along the southern coast.\n\n![](pennant.bmp)",
    "flag": "# Flag of Skarnholm\n\nThe flag of Skarnholm flies over Skarnholm.",
    "tessaly": "# Tessaly\n\nCapital: Marrow.\n\nHighest point: Gull Hill, 80 m.\n\nPopulation: 900.",
    "cars": "# Motoring\n\nA car needs petrol, tyres and a careful driver. Each house has a garage.",
    "zoo": "# The zoo\n\nOur quillomander is fed at noon.\n\n![](animal.bmp)",
    "gallery": "# Gallery\n\n![Portrait of Ysolde Brantwick](portrait.bmp)\n\n![A pennant](other.bmp)",
    "secret": "# Minutes\n\nThe password is zeppelinwharf. We use Node.js and anemometers.",
    "tides-a": "# Tides\n\nTide tables for the eastern quay.",
    "tides-b": "# Tides\n\nTide tables for the western quay.",
    **{f"list-{n}": f"# List {n}\n\n[Here](tides-b.md) is entry {n}." for n in range(8)},
}
PICTURES = {"pennant": "red", "animal": "green", "portrait": "blue", "other": "yellow"}
FACTS = f"""
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix foaf: <http://xmlns.com/foaf/0.1/> . @prefix : <https://kg.test/> .
:S rdfs:label "Skarnholm" ; skos:altLabel "Gannet Rock", "CAR" ; foaf:isPrimaryTopicOf <{SITE}skarnholm.md> ;
   :flag <{SITE}flag.md> ; :pennant <{SITE}pennant.bmp> .
:T rdfs:label "Tessaly" ; foaf:isPrimaryTopicOf <{SITE}tessaly.md> .
"""


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("isles") / "sources"
    for name, text in PAGES.items():
        write(folder / f"{name}.md", text)
    for name, colour in PICTURES.items():
        write(folder / f"{name}.bmp", encoded(pennant(colour), "BMP"))
    write(folder / "facts.ttl", FACTS)
    return folder


def built(sources, out, **settings):
    build(sources, out, base_url=SITE, image_encoder="basic", **settings)
    return out


@pytest.fixture(scope="module")
def folder(sources):
    """Of results version 1, as a stored snapshot is."""
    return built(sources, sources.with_name("old"), results_version=1)


@pytest.fixture(scope="module")
def web(folder):
    return Web.open(folder, ranker="web")


def names(hits):
    return [(getattr(hit, "url", None) or hit.image_url).removeprefix(SITE).split(".")[0] for hit in hits]


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("tallest mountain in Skarnholm", "Highest point: Mount Orrin"),
        ("How many people live in Skarnholm?", "Population: 48,210"),
        ("what money do they use in skarnholm", "Currency: the skilling"),
        ("capitol of Skarnhlom", "Capital: Veldby"),
        ("Gannet Rock's capital", "Capital: Veldby"),
        ("Skarnholm", "Background: It was settled"),
        ("gannet rock", "Background: It was settled"),
    ],
)
def test_the_answer_opens_the_first_snippet(web, query, answer):
    best = web.search(query)[0]
    assert names([best]) == ["skarnholm"] and answer in best.snippet[: len(answer) + 12]


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("tallest mountain in Peru", "Nevado Huascaran"),
        ("how many people live in Tanzania", "The population of Tanzania is"),
        ("what money do they use in Eritrea", "nakfa"),
        ("capitol of Kazakstan", "Astana"),
        ("Phillipines highest point", "Mount Apo"),
        ("Myanmar currency", "kyats"),
        ("Ivory Coast capital", "Yamoussoukro"),
    ],
)
def test_queries_as_people_write_them_on_the_atlas(atlas, query, answer):
    assert any(answer in hit.snippet for hit in atlas.search(query, 3, ranker="web"))


def test_bare_names_and_flags_on_the_atlas():
    atlas = Web.open("atlas", ranker="web", image_ranker="basic")
    assert atlas.search("Peru")[0].title == "Peru" and "#" not in atlas.search("Peru")[0].snippet
    flags = {
        "Japan site:countries.atlas.test": "Japan",
        "blue and yellow flag": "Ukraine",
        "Myanmar flag": "Burma",
    }
    for query, country in flags.items():
        assert atlas.search_images(query, 1)[0].title == f"Flag of {country}"


def test_bm25_does_less(web):
    assert names(web.search("Skarnholm", ranker="bm25"))[0] == "flag"
    assert not web.search("automobile", ranker="bm25") and not web.search("Gannet Rock", ranker="bm25")
    assert names(web.search("automobile"))[0] == "cars"
    assert web.correction("Skarnhlom", ranker="bm25") is None


def test_an_ordinary_word_is_not_taken_for_a_code(web):
    assert names(web.search("what a car needs"))[0] == "cars"
    assert names(web.search("capital of CAR"))[0] == "skarnholm"


def test_random_letters_find_nothing(web):
    assert web.search("zzxqy wqpl") == web.search("") == web.search("?!") == []


def test_links_settle_a_near_tie(web):
    assert names(web.search("tide tables", 2, keep_duplicates=True)) == ["tides-b", "tides-a"]
    assert names(web.search("eastern tide tables", 1)) == ["tides-a"]


@pytest.mark.parametrize(
    ("typed", "corrected"),
    [
        ("Skarnhlom curency?", "Skarnholm currency?"),
        ("quilomandr", "quillomander"),
        ("Gannnet Rock", "Gannet Rock"),
        ("capitalof Tessaly", "capital of Tessaly"),
        ("garag", "garage"),
        (
            'Tesaly "Tesaly" -Tesaly site:Tesaly intitle:Tesaly',
            'Tessaly "Tesaly" -Tesaly site:Tesaly intitle:Tesaly',
        ),
        ("(Tesaly OR Veldbyy)", "(Tessaly OR Veldby)"),
        *(
            (each, None)
            for each in ("a horse", "garages", "anemometer", "nodejs", "48,211", "PETRL", "東京都")
        ),
    ],
)
def test_only_a_word_that_no_page_has_is_corrected(web, typed, corrected):
    assert web.correction(typed) == corrected
    assert web.search(typed) == web.search(corrected or typed, correct=False)


def edits(one, other):
    """The textbook table for the optimal string alignment distance."""
    table = {(i, j): i + j for i in range(len(one) + 1) for j in range(len(other) + 1) if not (i and j)}
    for i, a in enumerate(one, 1):
        for j, b in enumerate(other, 1):
            table[i, j] = min(table[i - 1, j] + 1, table[i, j - 1] + 1, table[i - 1, j - 1] + (a != b))
            if i > 1 and j > 1 and (a, b) == (other[j - 2], one[i - 2]):
                table[i, j] = min(table[i, j], table[i - 2, j - 2] + 1)
    return table[len(one), len(other)]


WORDS = sorted({word.lower() for word in WORD.findall(PAGES["skarnholm"]) if word.isalpha()})


@given(st.sampled_from(WORDS), st.integers(0, 9), st.integers(0, 2), st.text("aeorstя", max_size=2))
def test_no_near_word_is_passed_over(web, word, at, dropped, added):
    typed, vocabulary = word[:at] + added + word[at + dropped :], Vocabulary(web._snapshot.web_index.get())
    for count in (1, 2):
        found = {each.word for each in vocabulary.near(typed, count)}
        assert found.intersection(WORDS) == {each for each in WORDS if edits(typed, each) == count}


PARTS = [*WORDS[:20], "Skarnholm", "Tesaly", "Gannet Rock", '"', "(", ")", "OR", "-", "site:isles.test", "'s"]


@given(st.lists(st.sampled_from(PARTS) | st.text(max_size=6), max_size=7).map(" ".join))
def test_any_string_is_a_query_and_a_shorter_list_is_the_start_of_a_longer(web, query):
    ten = web.search(query)
    assert web.search(query, 5) == ten[:5] and web.search(query, 5, offset=5) == ten[5:]
    assert [hit.score for hit in ten] == sorted((hit.score for hit in ten), reverse=True)
    assert web.search_images(query, 2) == web.search_images(query)[:2]


def test_operators_work_on_a_snapshot_of_version_1(web):
    assert sorted(names(web.search('"Gull Hill" OR "Mount Orrin"'))) == ["skarnholm", "tessaly"]
    assert names(web.search("capital -Veldby intitle:Tessaly")) == ["tessaly"]
    assert names(web.search("inurl:zoo")) == ["zoo"]


@pytest.mark.parametrize(
    ("query", "picture"),
    [
        ("Ysolde Brantwick", "portrait"),
        ("Isolde Brantwik", "portrait"),
        ("quillomander", "animal"),
        ("Gannet Rock", "pennant"),
        ("something yellow", "other"),
        ("inurl:zoo", "animal"),
    ],
)
def test_a_picture_is_found_by_its_caption_page_entity_or_colour(web, query, picture):
    assert names(web.search_images(query, 1)) == [picture]


def test_pixels_and_words_are_joined(sources, tmp_path):
    build(sources, tmp_path / "world", base_url=SITE, image_encoder=lazy.INT8_SIGLIP2.name, ranker="web")
    web = Web.open(tmp_path / "world")
    expected = {"quillomander": "animal", "Ysolde Brantwick": "portrait", "crimson rectangle": "pennant"}
    assert {query: names(web.search_images(query, 1))[0] for query in expected} == expected


def test_conditions_hide_words_from_the_corrector_and_plant_others(folder, web):
    plant = {"url": "https://fake.test/", "title": "Tessaly hoax", "text": "Its capital is Veldbi."}
    conditions = {
        "hide": {"urls": SITE + "secret.md"},
        "plant": plant,
        "paywall": {"sites": SITE + "cars.md"},
    }
    changed = Web.open(folder, conditions=conditions | {"ranker": "web"})
    assert web.correction("zepelinwharf Veldbi") == "zeppelinwharf Veldby"
    assert changed.correction("zepelinwharf Veldbi") is None
    assert "secret" not in names(changed.search("password zeppelinwharf minutes"))
    assert changed.search("Tesaly")[0].url == plant["url"]
    assert "Subscribe" in changed.search("automobile")[0].snippet
    assert "skarnholm" not in names(changed.for_episode([SITE + "skarnholm.md"]).search("Gannet Rock"))


QUERIES = ("tallest mountain in Skarnhlom", "automobile", "tides")


def test_a_recipe_names_the_ranker_and_stores_its_index(sources, web, tmp_path):
    own = Web.open(built(sources, tmp_path / "own", ranker="web"))
    assert all(own.search(each) == web.search(each) for each in QUERIES)
    assert not (cache_folder("web") / own.id).exists()
    assert Web.open(tmp_path / "own", ranker="bm25").search("automobile") == []
    plain, stored = (Web.open(built(sources, tmp_path / str(each), web_index=each)) for each in (False, True))
    assert plain.id == stored.id != own.id and plain.search("automobile") == stored.search("automobile") == []
    assert main(["verify", str(tmp_path / "own")]) == 0
    assert build(tmp_path / "own", tmp_path / "again").id == own.id


def test_a_snapshot_cannot_name_code_to_run(sources, tmp_path):
    with pytest.raises(StillwebError, match="ranker for a snapshot"):
        built(sources, tmp_path / "world", ranker="os:system")
    with pytest.raises(StillwebError, match="needs a text_encoder"):
        built(sources, tmp_path / "world", ranker="dense")


def test_a_damaged_cache_is_derived_again_once_for_all_threads(sources, web, tmp_path):
    world = built(sources, tmp_path / "world", derive_graph=False)
    with Web.open(world) as first:
        expected = first.search(QUERIES[0], ranker="web")
    write(cache_folder("web") / first.id / "passage_rows.u32", b"")
    again = Web.open(world, ranker="web")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(again.search, [QUERIES[0]] * 4)) == [expected] * 4


def test_a_run_takes_the_snapshots_ranker_and_replays_without_the_model(sources, tmp_path):
    def respond(prompt, *_):
        return "<done>Orrin</done>" if "Mount Orrin" in prompt else f"<query>{QUERIES[0]}</query>"

    world = built(sources, tmp_path / "world", ranker="web")
    tasks = write_rows(tmp_path / "tasks.jsonl", [{"id": "1", "question": "Which peak?", "answer": "Orrin"}])
    with chat_server(respond) as url:
        result = run(world, tasks, tmp_path / "run", RunSettings(model="m", endpoint=url))
    assert result.metrics["accuracy"] == 1
    assert json.loads((tmp_path / "run/run.json").read_bytes())["ranker"] == "web"
    code = "import sys, stillweb.evaluation as e; print(e.replay(sys.argv[1]).digest, end=' ')\n"
    code += "print('tokenizers' in sys.modules)"
    assert python(code, tmp_path / "run") == f"{result.digest} False"


def test_the_commands_say_what_they_searched_for(folder, capsys):
    for command in ("search", "images"):
        assert main([command, str(folder), "Skarnhlom", "--ranker", "web", "--json"]) == 0
        printed = capsys.readouterr()
        assert json.loads(printed.out) and printed.err == "Showing results for: Skarnholm\n"
    main(["search", str(folder), "Skarnhlom", "--ranker", "web", "--as-typed"])
    assert capsys.readouterr() == ("No results.\n", "")


def test_the_vendors_and_the_search_page_carry_the_correction(web):
    with (
        serving(App(web)) as url,
        httpx.Client(base_url=url, trust_env=False, params={"q": "Tesaly"}) as client,
    ):
        serper, serpapi = (client.get(f"/{each}/search").json() for each in ("serper", "serpapi"))
        assert serper["searchInformation"] == {"showingResultsFor": "Tessaly"}
        assert serper["knowledgeGraph"]["title"] == serpapi["organic_results"][0]["title"] == "Tessaly"
        assert serpapi["search_information"]["showing_results_for"] == "Tessaly"
        assert client.get("/searxng/search").json()["corrections"] == ["Tessaly"]
        assert client.get("/serper/search", params={"autocorrect": "false"}).json()["organic"] == []
        assert "error" in client.get("/serpapi/search", params={"nfpr": 1}).json()
        either = client.get("/serper/search", params={"q": "intitle:Tessaly OR intitle:zoo"}).json()
        assert len(either["organic"]) == 2
        with browser_at(f"{url}/?q=Tesaly+<q>", url) as page:
            assert "Showing results for Tessaly <q>" in page.inner_text("main")
            page.click("text=Tesaly <q>")
            assert "No results." in page.inner_text("main")


def test_the_results_are_pinned_whether_the_index_is_derived_or_stored(web):
    """CI runs this on Windows and Arm too."""
    queries = (
        *QUERIES,
        "capitol of Gannet Rock",
        '"Gull Hill" OR "Mount Orrin"',
        "Skarnholm",
        "a blue portrait",
    )
    for each in (web, Web.open(TESTS / "stored/format-3/web.pack")):
        hits = [asdict(hit) for query in queries for hit in (*each.search(query), *each.search_images(query))]
        assert len(hits) > 20 and digest(hits)[:16] == "0a0bb33bda850f9b"
