import random
from importlib.util import find_spec

import bm25s
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import SITE, web_of
from stillweb.corpus import NotFound, StillwebError
from stillweb.simulator.ordering import best_first
from stillweb.simulator.text.index import IMPACT_SCALE
from stillweb.simulator.text.indexing import K1, B

RANKERS = [
    "bm25",
    pytest.param(
        "whoosh", marks=pytest.mark.skipif(not find_spec("whoosh"), reason="needs the 'whoosh' extra")
    ),
]


def ids(hits):
    return [hit.id for hit in hits]


def filler(seed, words):
    chance = random.Random(seed)
    sentences = (
        " ".join(f"w{chance.randrange(500)}" for _ in range(10)).capitalize() for _ in range(words // 10)
    )
    return ". ".join(sentences) + "."


def test_scores_equal_those_of_bm25s(tmp_path):
    texts = [filler(seed, 10 * (1 + seed % 9)) for seed in range(60)]
    web = web_of(tmp_path, texts)
    reference = bm25s.BM25(k1=K1, b=B, method="lucene")
    reference.index([text.lower().replace(".", "").split() for text in texts], show_progress=False)
    for query in ("w1", "w2 w3 w4", "w7 w7 w450"):
        expected = reference.get_scores(query.split()) * (K1 + 1) * IMPACT_SCALE
        scores = {int(hit.id): hit.score for hit in web.search(query, k=60)}
        assert scores == pytest.approx({n: score for n, score in enumerate(expected) if score}, abs=1.6)


@given(st.sampled_from([0, 1, 40, 700, 40_000]), st.sampled_from([3, 50, 10**6]), st.integers(0, 99))
def test_the_order_is_score_then_record(count, highest, seed):
    chance = np.random.default_rng(seed)
    scores, allowed = chance.integers(-1, highest, count), chance.random(count) < 0.9
    results = [
        (record, score) for record, score in enumerate(scores.tolist()) if score > 0 and allowed[record]
    ]
    assert list(best_first(scores, allowed)) == sorted(results, key=lambda pair: -pair[1])


@pytest.mark.parametrize("ranker", RANKERS)
def test_ties_break_by_url_and_pages_of_results_join_up(harbour, ranker):
    everything = harbour.search("buoy", k=100, ranker=ranker)
    assert len(everything) == 30 and len({hit.score for hit in everything}) == 1
    assert ids(everything) == sorted(ids(everything))
    assert harbour.search("buoy", k=5, ranker=ranker) == everything[:5]
    assert harbour.search("buoy", offset=25, ranker=ranker) == everything[25:]
    assert ids(harbour.search("lighthouses", ranker=ranker)) == ["orvik"]


@pytest.mark.parametrize("ranker", RANKERS)
def test_a_small_corpus_gets_no_filler(tmp_path, ranker):
    web = web_of(tmp_path, ["the cat sat", "a dog ran"])
    assert [ids(web.search(query, ranker=ranker)) for query in ("", "the", "zzzz", "cat")] == [
        [],
        ["0"],
        [],
        ["0"],
    ]


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    texts = {
        "fish": "Fish days: who is Waldo?",
        "cpp": "C++ templates",
        "c": "C pointers",
        "u2": "U2 tour",
        "seoul": "서울은 수도이다",
        "shop": "서점에서 울었다",
        "cat": "私の猫はカタカナが読める",
        "new-york": "New York's running bridges",
        "york": "York has a new bridge, at -40 degrees and 6,746 m, by the Café Łódź",
    }
    return web_of(
        tmp_path_factory.mktemp("odd"), [{"id": name, "text": text} for name, text in texts.items()]
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("fish days:", ["fish"]),
        ('who is "waldo"?', ["fish"]),
        ('"fish waldo', ["fish"]),
        ("C++", ["cpp"]),
        ("U2", ["u2"]),
        ("서울", ["seoul"]),
        ("猫", ["cat"]),
        ("ｶﾀｶﾅ", ["cat"]),
        ('"猫はカタ"', ["cat"]),
        ("runs", ["new-york"]),
        ("“new york”", ["new-york"]),
        ('bridge -"new york"', ["york"]),
        ("bridge -running", ["york"]),
        ("-40", ["york"]),
        ("6746", ["york"]),
        ("LODZ cafe", ["york"]),
        ('"york new"', []),
        ("-bridge", []),
    ],
)
def test_the_query_language(odd, query, expected):
    assert ids(odd.search(query)) == expected


@given(
    st.text()
    | st.lists(st.sampled_from(['"', "-", "site:", " ", "york", "[", "://", "\ud800", "서", "OR"])).map(
        "".join
    )
)
def test_no_query_raises(odd, query):
    assert all(hit.score > 0 for hit in odd.search(query))


def test_site_filters(tmp_path):
    urls = ["https://a.test/x/1", "http://www.a.test/y/2", "https://ba.test/3"]
    web = web_of(tmp_path, [{"id": url[-1], "url": url, "text": f"gull n{url[-1]}"} for url in urls])
    found = lambda query: "".join(sorted(ids(web.search(query))))  # noqa: E731
    assert found("gull site:a.test") == found("SITE:https://A.test/") == "12"
    assert found("gull site:a.test/y") == "2"
    assert found("gull -site:a.test") == "3"
    assert found("gull site:ba.test OR site:www.a.test") == "23"


def test_near_duplicates_give_one_hit_but_stay_reachable(tmp_path):
    story = filler(1, 400) + " gannet"
    copies = [
        {"id": f"copy{n}", "url": f"https://m{n}.test/", "text": f"{story} mirror{n}"} for n in range(12)
    ]
    web = web_of(tmp_path, [*copies, {"id": "other", "text": filler(2, 900) + " gannet"}])
    assert ids(web.search("gannet")) == ["copy0", "other"]
    assert ids(web.search("gannet site:m7.test")) == ids(web.search("mirror7")) == ["copy7"]
    assert len(web.search("gannet", k=20, keep_duplicates=True)) == 13


LONG_PAGE = "\n\n".join(
    [
        "Vardia is a land whose capital markets are small. " + filler(3, 3000),
        "Capital:\n\nname: Essel",
        filler(4, 3000).replace(".", "")
        + " the deepest lake of all is Morrow "
        + filler(5, 500).replace(".", ""),
        "## Coast\n\nThe longest beach is Sallow.\n\n## Other\n\n" + filler(6, 300),
    ]
)


@pytest.fixture(scope="module")
def vardia(tmp_path_factory):
    return web_of(tmp_path_factory.mktemp("vardia"), [{"title": "Vardia", "text": LONG_PAGE}])


def test_snippets_carry_the_fact_from_deep_in_a_page(vardia):
    for query, fact in [
        ("Vardia capital", "Essel"),
        ("deepest lake in Vardia?", "Morrow"),
        ("Vardia", "is a land"),
    ]:
        assert fact in vardia.search(query)[0].snippet
    assert vardia.search("longest beach")[0].snippet == "The longest beach is Sallow."


@given(st.lists(st.integers(0, 499), min_size=1, max_size=5))
def test_a_snippet_is_the_pages_own_text_and_holds_a_term(vardia, numbers):
    words = [f"w{number}" for number in numbers]
    (hit,) = vardia.search(" ".join(words))
    assert len(hit.snippet) <= 300 and hit.snippet in " ".join(LONG_PAGE.split())
    assert set(words) & set(hit.snippet.lower().replace(".", "").split())


def test_reading(harbour):
    assert (
        harbour.read("HTTP://harbour.test#top")
        == harbour.read("harbour.test")
        == harbour.read(SITE + "index.html")
    )
    with pytest.raises(NotFound, match="That is a picture"):
        harbour.read(SITE + "pictures/0.bmp")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"k": -1}, "k must be"),
        ({"offset": 1.5}, "offset must"),
        ({"ranker": "bm52"}, "Did you mean 'bm25'"),
        ({"ranker": "hybrid"}, "--text-encoder"),
    ],
)
def test_bad_arguments(harbour, options, cause):
    with pytest.raises(StillwebError, match=cause):
        harbour.search("ferry", **options)
