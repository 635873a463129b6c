from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import SITE, every_tool_digest, pennant, write_harbour
from stillweb import StillwebError, Web, build
from stillweb.common.canonical import sha256
from stillweb.simulator.encoders import lazy
from stillweb.simulator.encoders.base import quantise
from stillweb.simulator.images.basic import colour_and_layout
from stillweb.simulator.storage.manifest import Manifest
from stillweb.simulator.storage.verification import verify
from stillweb.simulator.vectors import partitions
from stillweb.simulator.vectors.index import VectorIndex, write_vectors

RECORDS = 1250


def clustered(count, seed):
    """From the legacy generator, whose stream NumPy promises to keep."""
    centres, chance = np.random.RandomState(0).randint(-20, 21, (40, 32)), np.random.RandomState(seed)
    return quantise(centres[chance.randint(0, 40, count)] + chance.randint(-12, 13, (count, 32)), 127)


def index_of(folder, probes):
    """Each record has two vectors."""
    vectors = clustered(2 * RECORDS, 1)
    write_vectors(folder, np.arange(2 * RECORDS) // 2, vectors)
    if probes:
        partitions.write_partitions(folder, vectors, probes)
    return VectorIndex(folder, RECORDS)


@pytest.fixture(scope="module")
def indexes(tmp_path_factory):
    return {probes: index_of(tmp_path_factory.mktemp("vectors"), probes) for probes in (0, 4, 10**6)}


def top(index, query, allowed=None, k=10):
    allowed = np.ones(RECORDS, bool) if allowed is None else allowed
    return [tuple(each) for each in islice(index.ranking(query, allowed), k)]


def test_a_few_partitions_hold_nearly_all_the_best(indexes):
    queries = clustered(100, 2)
    found = sum(len({*top(indexes[4], each)} & {*top(indexes[0], each)}) for each in queries)
    looked_at = [len(indexes[4].near(each, None, each)[0]) for each in queries]
    assert found >= 950 and max(looked_at) < 2 * RECORDS / 5


@given(st.integers(2, 10**6), st.sampled_from([0, 0.02, 0.5, 1]))
def test_results_are_allowed_in_order_and_exact_where_everything_is_looked_at(indexes, seed, share):
    (query,), allowed = clustered(1, seed), np.random.default_rng(seed).random(RECORDS) < share
    products = (clustered(2 * RECORDS, 1).astype(int) @ query.astype(int)).reshape(-1, 2)
    exact = sorted((-best, n) for n, best in enumerate(products.max(axis=1)) if allowed[n] and best > 0)
    exact = [(record, -score) for score, record in exact]
    assert top(indexes[0], query, allowed, None) == top(indexes[10**6], query, allowed, None) == exact
    some = top(indexes[4], query, allowed, None)
    assert some == sorted(dict(some).items(), key=lambda pair: (-pair[1], pair[0]))
    assert all(allowed[record] and score in products[record] for record, score in some)
    assert some == exact or share > 0.02
    scores = indexes[4].similarity(query, allowed)
    assert {record: scores[record] for record in np.flatnonzero(scores)} == dict(some)


def test_the_files_and_results_are_the_same_everywhere_and_with_kernels(indexes, tmp_path, monkeypatch):
    monkeypatch.setattr(partitions, "LARGE", 0)
    monkeypatch.setattr(partitions, "_BLOCK_ROWS", 77)
    index, queries = index_of(tmp_path, 4), clustered(5, 3)
    files = b"".join(each.read_bytes() for each in sorted((tmp_path / "partitions").iterdir()))
    results = [top(index, each) for each in queries]
    assert results == [top(indexes[4], each) for each in queries]
    assert sha256(files + repr(results).encode())[:16] == "b9037d00010b3780"


class Plain:
    """Colours for pictures, and letters for text."""

    revision = "plain"

    def embed(self, inputs, role):
        if role == "image":
            return np.stack([colour_and_layout(each)[:26] + 1.0 for each in inputs])
        return np.array([[each.lower().count(chr(97 + n)) + 0.1 for n in range(26)] for each in inputs])


@pytest.fixture
def built(tmp_path, monkeypatch):
    monkeypatch.setattr(lazy, "_load", lambda *_: Plain())
    recipe = write_harbour(tmp_path / "in")

    def built(name, source=recipe, **settings):
        build(source, tmp_path / name, image_encoder="plain", text_encoder="plain", **settings)
        return tmp_path / name

    return built


def digest_of(folder):
    return every_tool_digest(Web.open(folder), ("dense", "hybrid"))


def test_a_snapshot_freezes_its_partitions(built):
    exact, wide, narrow = built("exact"), built("wide", probes=100), built("narrow", probes=1)
    manifests = [Manifest.read(each) for each in (exact, wide, narrow)]
    assert [each.format for each in manifests] == [1, 3, 3] and len({each.id for each in manifests}) == 3
    assert digest_of(exact) == digest_of(wide) != digest_of(narrow) and verify(narrow).ok
    assert Manifest.read(built("copy", narrow)).id == manifests[2].id
    assert Manifest.read(built("undone", narrow, probes=0)).id == manifests[0].id
    with pytest.raises(StillwebError, match="probes must be"):
        built("bad", probes=-1)


def test_a_search_goes_beyond_the_nearest_partitions_for_the_few_pictures_left(built):
    folder, urls = built("narrow", probes=1), [f"{SITE}pictures/{n}.bmp" for n in range(4)]
    assert len(Web.open(folder).reverse_search(pennant("red"))) < len(urls)
    for url in urls:
        web = Web.open(folder, conditions={"hide": {"urls": [each for each in urls if each != url]}})
        assert url in [hit.image_url for hit in web.reverse_search(pennant("red"))]


def test_likeness_looks_at_the_given_pictures_in_whichever_partition(built):
    exact, narrow = Web.open(built("exact")), Web.open(built("narrow", probes=1))
    handles = [hit.image for hit in exact.reverse_search(pennant("red"))]
    scores = [[web.likeness(pennant("red"), [each]) for each in handles] for web in (exact, narrow)]
    assert len(handles) == 4 and all(scores[0]) and scores[0] == scores[1]


def test_faiss_gives_the_same_results(built, monkeypatch):
    faiss, folder, made = pytest.importorskip("faiss"), built("exact"), []
    expected, index = digest_of(folder), faiss.IndexScalarQuantizer
    monkeypatch.setattr(faiss, "IndexScalarQuantizer", lambda *given: made.append(1) or index(*given))
    monkeypatch.setenv("STILLWEB_VECTORS", "faiss")
    assert digest_of(folder) == expected and len(made) == 2
    monkeypatch.setenv("STILLWEB_VECTORS", "fais")
    with pytest.raises(StillwebError, match="Did you mean 'faiss'"):
        digest_of(folder)
