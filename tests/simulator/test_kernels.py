"""Each fast path must give exactly what its plain twin gives."""

import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from helpers import TESTS, every_tool_digest, write
from stillweb.corpus.tables import Table, write_table
from stillweb.simulator import StillwebError, Web, kernels
from stillweb.simulator.builder.publish import stored_files
from stillweb.simulator.ordering import best_first
from stillweb.simulator.text import bulk_terms, index, indexing, query
from stillweb.simulator.text.duplicates import duplicate_groups
from stillweb.simulator.text.index import TextIndex, Tokens
from stillweb.simulator.text.snippets import Snippets, snippets_of
from stillweb.simulator.text.terms import located_terms
from stillweb.simulator.vectors import index as vector_index
from stillweb.simulator.vectors import products as vectors
from stillweb.simulator.vectors.batching import Batcher

WORDS = [
    "port",
    "Ports",
    "ferry",
    "Anna",
    "the",
    "of",
    "U",
    "7",
    "1,000",
    "C++",
    "naïve",
    "東京都",
    "Peru's",
    "𝒳",
]
MARKS = [
    *" " * 14,
    "  ",
    ". ",
    ".  ",
    "? ",
    "!",
    "。",
    "\n",
    "\n\n",
    "\n## ",
    "\n#",
    ": ",
    ":\n",
    " | ",
    "\n- ",
    "> ",
]
MARKS += ["\t", "\xa0", "\u2003", "\x1c", "\x85", "|", ":", "# "]
TEXTS = st.lists(st.sampled_from(WORDS + MARKS) | st.text(max_size=3), max_size=30).map("".join)


def indexed(folder, pages):
    indexing.write_text_index(folder, pages, len(pages))
    write_table(folder / "texts", (text.encode() for _, text in pages))
    opened = TextIndex(folder)
    opened.payoff = kernels.Payoff(kernels.LARGE)
    opened.payoff.count()
    return opened


@given(TEXTS)
def test_plain_queries_parse_as_the_grammar_has_it(text):
    for each in (text, " ".join(filter(str.isalpha, text.split()))):
        assert query.parse_query(each) == query._with_operators(each)


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=4))
def test_terms_in_bulk_equal_terms_one_by_one(pages):
    block = bulk_terms.read_block(pages)
    located = [
        pair
        for title, text in pages
        for pair in (*((term, 0) for term, _ in located_terms(title)), ("", 0), *located_terms(text))
    ]
    assert [(block.terms[n], start) for n, start in zip(block.tokens, block.starts, strict=True)] == located
    assert block.terms == list(dict.fromkeys(["", *(term for term, _ in located)]))


def awkward_pages(seed, count):
    chance, pages = Random(seed), []
    for _ in range(count):
        words = [*chance.sample(WORDS, 4), *(f"w{n}" for n in range(chance.choice([0, 9, 99])))]
        marks = [*chance.sample(MARKS, chance.randint(1, 20)), *" " * chance.choice([0, 5, 90])]
        length = chance.choice([0, 2, 60, 90, 300, 2000])
        pages.append(
            (
                chance.choice(WORDS),
                "".join(chance.choice(words) + chance.choice(marks) for _ in range(length)),
            )
        )
    return pages


@pytest.mark.parametrize("seed", range(2))
def test_the_kernel_cuts_the_same_snippets(seed, tmp_path):
    pages, chance = awkward_pages(seed, 120), Random(seed)
    opened, texts = indexed(tmp_path, pages), Table(tmp_path / "texts")
    for _ in range(12):
        terms = query.parse_query(
            " ".join(chance.choices([*WORDS, "w1", "w2", "w50"], k=chance.randint(0, 5)))
        ).terms
        expected = [Snippets(opened, terms).of(record, text) for record, (_, text) in enumerate(pages)]
        assert snippets_of(opened, texts, terms, list(range(len(pages)))) == expected


def test_blocks_and_processes_change_no_byte_of_an_index(tmp_path, monkeypatch):
    pages = awkward_pages(5, 40) * 2
    indexed(tmp_path / "whole", pages)
    groups = duplicate_groups(Tokens(tmp_path / "whole")).tolist()
    monkeypatch.setattr(indexing, "_BLOCK_CHARACTERS", 3000)
    monkeypatch.setattr(indexing, "_WORTH_PROCESSES", 0)
    monkeypatch.setattr(index, "_BLOCK_TOKENS", 500)
    monkeypatch.setenv("STILLWEB_CORES", "2")
    indexed(tmp_path / "cut", pages)
    whole, cut = (
        [each.read_bytes() for each in stored_files(tmp_path / n).values()] for n in ("whole", "cut")
    )
    assert whole == cut and duplicate_groups(Tokens(tmp_path / "cut")).tolist() == groups == groups[:40] * 2


@pytest.fixture(scope="module")
def zipf(tmp_path_factory):
    """Short pages, so that many scores tie."""
    chance = np.random.default_rng(0)
    pages = [("", " ".join(f"w{n}" for n in chance.zipf(1.3, chance.integers(1, 9)))) for _ in range(15_000)]
    return indexed(tmp_path_factory.mktemp("zipf"), pages)


@given(
    st.lists(st.integers(1, 6) | st.integers(1, 400), min_size=1, max_size=9),
    st.sampled_from([1, 10, 300]),
    st.sampled_from([1, 0.5, 0.001]),
    st.sampled_from([10, 2500]),
)
def test_the_kernel_ranks_as_numpy_does(zipf, numbers, expected, share, read):
    terms, allowed = [f"w{n}" for n in numbers], np.random.default_rng(1).random(len(zipf)) < share
    ranked = zipf.ranking(terms, allowed, expected)
    assert list(map(tuple, islice(ranked, read))) == list(islice(best_first(zipf.bm25(terms), allowed), read))


def test_more_common_terms_than_are_looked_up_fill_whole_windows(tmp_path):
    chance, words = Random(0), [f"w{n}" for n in range(14)]
    opened = indexed(tmp_path, [("", " ".join(chance.choices(words, k=40))) for _ in range(17_000)])
    allowed = np.ones(len(opened), bool)
    for terms in (words, words[:8], [*words[:3], *words[:2]]):
        expected = list(islice(best_first(opened.bm25(terms), allowed), 1500))
        assert list(map(tuple, islice(opened.ranking(terms, allowed, 1500), 1500))) == expected


def test_a_row_with_bytes_after_its_value_is_refused(tmp_path):
    write_table(tmp_path / "rows", [b'{"a":1}', b'{"a":1}x'])
    rows = Table(tmp_path / "rows")
    assert rows.json(0) == {"a": 1}
    with pytest.raises(ValueError, match="trailing"):
        rows.json(1)


def test_a_stored_snapshot_gives_its_pinned_digest_through_the_kernels(monkeypatch):
    monkeypatch.setattr(kernels, "LARGE", 0)
    monkeypatch.setattr(vector_index, "LARGE", 1)
    web = Web.open(TESTS / "stored/format-1/harbour", image_ranker="basic")
    assert every_tool_digest(web) == "ef14ac2a1f9a7adf" and web._snapshot.text_index.payoff.is_reached


def test_a_damaged_index_cannot_crash_the_kernels(harbour_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(kernels, "LARGE", 0)
    refused = 0
    for number, name in enumerate(
        sorted(each.name for each in (harbour_folder / "index/text").iterdir()) * 2
    ):
        path = shutil.copytree(harbour_folder, tmp_path / str(number)) / "index/text" / name
        write(path, Random(number).randbytes(path.stat().st_size))
        web = Web.open(tmp_path / str(number))
        try:
            web.search("ferry buoy Orvik")
        except StillwebError as error:
            refused += "text index is damaged" in str(error)
    assert refused >= 4


def by_torch(rows, queries):
    return vectors.by_torch(pytest.importorskip("torch").tensor(rows), queries)


def by_faiss(rows, queries):
    pytest.importorskip("faiss")
    return vectors.by_faiss(vectors.faiss_index(rows), queries)


@pytest.mark.parametrize("multiply", [vectors.by_matrix, vectors.by_kernel, by_torch, by_faiss])
def test_products_equal_integer_arithmetic(multiply, monkeypatch):
    for name in ("_BLOCK_ROWS", "_ROWS_A_THREAD", "_GPU_BLOCK_ROWS"):
        monkeypatch.setattr(vectors, name, 2)
    multiply(np.ones((1, 1), np.int8), np.ones((1, 1)))

    @given(arrays(np.int8, (5, 259), elements=st.integers(-127, 127)), st.integers(1, 5))
    def check(rows, count):
        exact = rows.astype(np.int64)
        assert (multiply(rows, 2 * exact[:count]) == 2 * exact[:count] @ exact.T).all()

    check()


@pytest.mark.parametrize(
    ("rows", "queries", "width"), [(1, 12, 1), (97, 65, 259), (200, 130, 768), (0, 12, 8)]
)
def test_products_of_many_queries_equal_integer_arithmetic(rows, queries, width):
    chance = np.random.default_rng(rows)
    stored, asked = (chance.integers(-127, 128, (each, width), np.int8) for each in (rows, queries))
    stored[:1], asked[0], asked[1] = 127, 127, -127
    for factor in (1, 2):
        wide = factor * asked.astype(np.int64)
        assert np.array_equal(vectors.by_kernel(stored, wide), wide @ stored.T)


def test_threads_that_wait_share_a_batch_and_its_failure():
    batcher, sizes, gate = Batcher(4), [], threading.Event()

    def work(items):
        gate.wait()
        sizes.append(len(items))
        return [1 / each for each in items]

    with ThreadPoolExecutor(9) as pool:
        results = []
        for count, number in enumerate((1, 2, 4, 5, 8, 0, 10), 1):
            results.append(pool.submit(batcher, number, work))
            while len(batcher._waiting) < count:
                time.sleep(0.01)
        gate.set()
    assert [each.result() for each in results[:5]] == [1, 0.5, 0.25, 0.2, 0.125] and sizes == [1, 4, 2]
    assert isinstance(results[5].exception(), ZeroDivisionError) and batcher(2, work) == 0.5
