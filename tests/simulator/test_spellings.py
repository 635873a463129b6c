"""Results version 2 joins spellings and stems by language, and leaves plain English as it was."""

import json
from dataclasses import replace
from importlib.util import find_spec
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import TESTS, web_of
from stillweb.corpus import StillwebError
from stillweb.simulator import Web, build, kernels
from stillweb.simulator.builder.publish import stored_files
from stillweb.simulator.text import bulk_terms, indexing, stemming
from stillweb.simulator.text.index import TextIndex
from stillweb.simulator.text.rankers import Bm25Ranker
from stillweb.simulator.text.search import TextSearch, search_pages
from stillweb.simulator.text.spelling import words_of
from stillweb.simulator.text.variants import page_variants
from stillweb.simulator.versions import RESULTS_VERSIONS
from stillweb.simulator.word_indexes import write_word_indexes

RANKERS = ["bm25", *["whoosh"] * bool(find_spec("whoosh"))]
SAME = [
    ("", "anemo-\nmeter", "anemometers"),
    ("", "baro\u2010 \n graph", "barograph"),
    ("", "Hawaiʻi", "Hawaii"),
    ("", "Oʻahu", "O'ahu"),
    ("", "Qur’an", "Quran"),
    ("", "1931²", "1931"),
    ("", "Lisbon¹²", "Lisbon"),
    ("", "51\u202f377", "51,377"),
    ("", "1\xa0234\u2009567.5", "1234567.5"),
    ("", "747km", "747 km"),
    ("", "85m²", "85 m²"),
    ("", "U.S.", "US"),
    ("", "Ph.D.", "PhD"),
    ("", "Node.js", "nodejs"),
    ("", "COVID-19", "covid19"),
    ("", "SARS-CoV-2", "sarscov2"),
    ("", "Wi\u2011Fi", "WiFi"),
    ("", "القـــاهرة", "القاهره"),
    ("", "الدوري", "الدورى"),
    ("ar", "المستشفى", "المستشفي"),
    ("", "١٩٥٢", "1952"),
    ("hi", "१९,४७०", "19470"),
    ("fr", "chevaux", "cheval"),
    ("fr", "mangées", "manger"),
    ("fr", "préférées", "preferees"),
    ("fr", "biblio-\nthèques", "bibliothèque"),
    ("de", "Häusern", "Haus"),
    ("es", "canciones", "canción"),
    ("ru", "красный", "красными"),
    ("tr", "kitapları", "kitap"),
    ("fi", "talossa", "talo"),
]
FILLER = "Nothing of note is said in this sentence. " * 12


def ids(hits):
    return [hit.id for hit in hits]


@pytest.fixture(scope="module", params=[1, 2], ids=["first on the page", "second on the page"])
def spelled(request, tmp_path_factory):
    rows = [
        {"id": str(n), "lang": row[0], "text": f"{FILLER}\nGull {row[request.param]} tern. {FILLER}"}
        for n, row in enumerate(SAME)
    ]
    return web_of(tmp_path_factory.mktemp("spelled"), rows), request.param


@pytest.mark.parametrize("number", range(len(SAME)), ids=lambda n: ascii(SAME[n][2]))
def test_either_spelling_finds_the_other(spelled, number):
    web, side = spelled
    for word in SAME[number][1:]:
        for ranker in RANKERS:
            hit = web.search(word, ranker=ranker)[0]
            assert hit.id == str(number) and " ".join(SAME[number][side].split()) in hit.snippet
        assert ids(web.search(f'"gull {word} tern"')) == [str(number)]
        assert ids(web.search(f'"gull {word}" OR "no such"')) == [str(number)]
        assert not web.search(f'"tern {word}"')
        others = ids(web.search(f'gull -"{word}"', 99, keep_duplicates=True))
        assert str(number) not in others and len(others) == len(SAME) - 1


def test_what_is_joined_and_what_is_not(tmp_path):
    text = "We'll see the U.S.S.R. in 1990-95, ten- or 3rd, 5G 2020\xa0100"
    web = web_of(tmp_path, [text, "An I.T. anti-COVID-19 N.Y.-based 747km"])
    assert [word for word in ("well", "US", "199095", "tenor", "3", "5", "2020100") if web.search(word)] == []
    assert all(web.search(word) for word in ("USSR", "IT", "covid19", "NY", "747"))


def test_a_page_scores_once_for_a_word(tmp_path):
    texts = {"en": "nodejs Node.js x", "it": "nodejs y z w", "da": "Node.js y z"}
    rows = [
        {"id": f"{name}{n}", "lang": name, "text": "Madrid x y z"}
        for name in ("en", "es", "fr")
        for n in (1, 2)
    ]
    rows += [{"id": name, "text": text} for name, text in texts.items()]
    web = web_of(tmp_path, [*rows, {"id": "lone", "lang": "de", "text": "Madrid x y z"}])
    hits = web.search("Madrid", keep_duplicates=True)
    assert len(hits) == 7 and len({hit.score for hit in hits}) == 1
    assert len(web.search("Madrid")) == 1
    scores = {hit.id: hit.score for hit in web.search("nodejs")}
    assert scores["en"] == scores["it"] > scores["da"]


def test_of_two_stems_for_a_word_the_better_counts(tmp_path):
    texts = ["préférées preferees", "préférées x", "preferees x"]
    web = web_of(tmp_path, [{"id": str(n), "lang": "fr", "text": text} for n, text in enumerate(texts)])
    hits = web.search("preferees", keep_duplicates=True)
    assert len(hits) == 3 and len({hit.score for hit in hits}) == 1


def test_the_kernels_give_the_same_results(spelled, monkeypatch):
    web, texts = spelled[0], [f"tern {row[side]}" for row in SAME for side in (1, 2)]
    expected = [web.search(text) for text in texts]
    monkeypatch.setattr(kernels, "LARGE", 0)
    compiled = Web.open(web._snapshot.folder)
    assert [compiled.search(text) for text in texts] == expected
    assert compiled._snapshot.text_index.payoff.is_reached


ENGLISH = (
    "the of a well-known well known long-term term don't we'll Peru's e.g. i.e., 3rd 3 1990s 1990 1990-95 "
    "6,746 2.5 (Congo) river. Rivers, U.S. C++ km² café o'clock - mother-in-law law 5G and/or"
).split()


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    chance = Random(0)
    rows = [
        {"title": " ".join(chance.sample(ENGLISH, 2)), "text": " ".join(chance.choices(ENGLISH, k=length))}
        for length in (3, 9, 30, 200) * 10
    ]
    return [web_of(tmp_path_factory.mktemp("english"), rows, results_version=version) for version in (1, 2)]


WORDS = st.lists(st.sampled_from(ENGLISH), min_size=1, max_size=4).map(" ".join)


@given(WORDS, st.sampled_from(["", '"{}"', '-"{}"']), WORDS, st.sampled_from(RANKERS))
def test_plain_english_gives_the_same_under_both_versions(both, words, form, more, ranker):
    old, new = (web.search(f"{words} {form.format(more)}", ranker=ranker) for web in both)
    assert old == new


TEXTS = st.lists(st.sampled_from([*"-.' \n\t\u2010\u202fé", " ", "ab", "12", "345", "km"]), max_size=14).map(
    "".join
)


@given(st.lists(st.tuples(TEXTS, TEXTS, st.sampled_from(["", "fr"])), min_size=1, max_size=3))
def test_terms_in_bulk_equal_terms_one_by_one(pages):
    block, expected, variants = bulk_terms.read_block(pages, True), [], set()
    for title, text, language in pages:
        for field in (title, text):
            words = words_of(field)
            variants.update(
                page_variants(field, words, language, [each.terms_in(language) for each in words])
            )
        expected += [(each.terms_in(language)[0], 0) for each in words_of(title)] + [("", 0)]
        expected += [(each.terms_in(language)[0], each.start) for each in words_of(text)]
    assert [(block.terms[n], start) for n, start in zip(block.tokens, block.starts, strict=True)] == expected
    assert block.variants == variants


def test_blocks_and_processes_change_no_byte_of_an_index(tmp_path, monkeypatch):
    pages = [(first, f"{second} and {first}", language) for language, first, second in SAME] * 2
    indexing.write_text_index(tmp_path / "whole", pages, len(pages), True)
    monkeypatch.setattr(indexing, "_BLOCK_CHARACTERS", 200)
    monkeypatch.setattr(indexing, "_WORTH_PROCESSES", 0)
    monkeypatch.setattr("stillweb.simulator.text.index._BLOCK_TOKENS", 30)
    monkeypatch.setenv("STILLWEB_CORES", "2")
    indexing.write_text_index(tmp_path / "cut", pages, len(pages), True)
    whole, cut = (
        [each.read_bytes() for each in stored_files(tmp_path / n).values()] for n in ("whole", "cut")
    )
    assert whole == cut


def test_a_stemmer_that_differs_is_noticed(tmp_path, monkeypatch):
    web = web_of(tmp_path, [{"lang": "nl", "text": "De lichamelijke oefeningen van gevaarlijke kinderen"}])
    monkeypatch.setitem(vars(stemming._local), "nl", stemming.Stemmer.Stemmer("dutch_porter"))
    with pytest.raises(StillwebError, match="PyStemmer disagrees"):
        Web.open(web._snapshot.folder)


def test_a_build_from_a_snapshot_keeps_its_version_unless_told(both, tmp_path):
    old, new = both
    assert build(old._snapshot.folder, tmp_path / "kept").id == old.id != new.id
    assert build(old._snapshot.folder, tmp_path / "raised", results_version=2).id == new.id
    with pytest.raises(StillwebError, match="results_version must be 1 or 2"):
        build(old._snapshot.folder, tmp_path / "bad", results_version=3)


def test_version_1_writes_the_indexes_that_it_always_did(tmp_path):
    stored = TESTS / "stored/format-1/harbour"
    write_word_indexes(tmp_path, Web.open(stored, image_ranker="basic")._snapshot.corpus, RESULTS_VERSIONS[1])
    listed = json.loads((stored / "manifest.json").read_bytes())["files"]
    names = [name for name in listed if name.startswith(("index/text/", "index/captions/"))]
    written = {f"index/{name}": path.read_bytes() for name, path in stored_files(tmp_path).items()}
    assert written == {name: (stored / name).read_bytes() for name in names}


def test_a_snapshot_of_version_1_can_be_given_the_indexes_of_version_2(tmp_path):
    old = web_of(
        tmp_path, [{"lang": "fr", "text": "Les chevaux", "published": "2020-02-02"}], results_version=1
    )
    write_word_indexes(tmp_path / "new", old._snapshot.corpus, RESULTS_VERSIONS[2])
    snapshot = replace(old._snapshot, rules=RESULTS_VERSIONS[2], text_index=TextIndex(tmp_path / "new/text"))
    assert search_pages(snapshot, Bm25Ranker(snapshot.text_index), TextSearch("cheval after:2020", 5))
    assert not old.search("cheval")
