"""Exact and partitioned vector search beside faiss, on seeded vectors of 768 dimensions."""

import statistics
from functools import partial
from itertools import islice

import numpy as np

from stillweb.common.files import file_sha256
from stillweb.simulator.encoders.base import quantise
from stillweb.simulator.ordering import best_first
from stillweb.simulator.vectors.index import VectorIndex, write_vectors
from stillweb.simulator.vectors.partitions import write_partitions
from stillweb.simulator.vectors.products import faiss_index

from .corpora import FOLDER
from .measuring import quickest, seconds

_DIMENSIONS, _BATCH, _K = 768, 64, 10
_TOPICS, _SUBJECTS, _PROBES, _QUERIES = 1000, 50_000, 32, 192


def seeded(count, seed):
    return quantise(np.random.default_rng(seed).standard_normal((count, _DIMENSIONS), np.float32), 192)


def index_of(count):
    folder = FOLDER / f"vectors-{count}"
    if not (folder / "owners.u32").exists():
        write_vectors(folder, range(count), (seeded(10_000, seed) for seed in range(count // 10_000)))
    return VectorIndex(folder, count)


def top(index, queries):
    allowed = np.ones(len(index.vectors), bool)
    return [
        list(islice(best_first(index.best_by_record(each), allowed), _K))
        for each in index.products_of(queries)
    ]


def vectors(count):
    import faiss

    index, flat, queries = index_of(int(count)), faiss.IndexFlatIP(_DIMENSIONS), seeded(_BATCH, 10**6)
    flat.add(index.vectors.astype(np.float32))
    peers, times = {"faiss int8": faiss_index(index.vectors), "faiss float32": flat}, {}
    for size, rounds in ((1, 25), (_BATCH, 3)):
        ours = [[score for _, score in each] for each in top(index, queries[:size])]
        works = {f"stillweb, {size}": partial(top, index, queries[:size])}
        for name, peer in peers.items():
            works[f"{name}, {size}"] = search = partial(peer.search, queries[:size].astype(np.float32), _K)
            assert ours == search()[0].tolist()
        times |= quickest(works, rounds)
    sizes = {"stillweb": index.vectors.nbytes / 1e6}
    sizes |= {name: peer.code_size * peer.ntotal / 1e6 for name, peer in peers.items()}
    return {"ms a call": {label: 1000 * each for label, each in times.items()}, "MB": sizes}


def clustered(count):
    """Blocks of vectors, then one of queries. Each is equal parts topic, subject and noise."""
    chance = np.random.default_rng(0)

    def directions(count):
        return chance.integers(-40, 41, (count, _DIMENSIONS), np.int8)

    subjects = directions(_TOPICS)[np.arange(_SUBJECTS) % _TOPICS] + directions(_SUBJECTS)
    for size in (*[10_000] * (count // 10_000), _QUERIES):
        yield quantise(subjects[chance.integers(0, _SUBJECTS, size)] + directions(size), 192)


def partitions(count):
    folder, count = FOLDER / f"clustered-{count}", int(count)
    if not (folder / "notes.npz").exists():
        blocks = clustered(count)
        write_vectors(folder, range(count), islice(blocks, count // 10_000))
        took = seconds(write_partitions, folder, VectorIndex(folder, count).vectors, _PROBES)
        np.savez(folder / "notes.npz", queries=next(blocks), seconds=took)
    index, notes, allowed = VectorIndex(folder, count), np.load(folder / "notes.npz"), np.ones(count, bool)
    queries, found = notes["queries"], []
    exact = [each for at in range(0, _QUERIES, _BATCH) for each in top(index, queries[at : at + _BATCH])]
    exact_time = min(seconds(top, index, queries[:1]) for _ in range(3))
    file_sha256(folder / "partitions/vectors.i8")  # Reading it puts it in the page cache.
    # Each query is timed once, so that none finds its partitions in the CPU's cache.
    times = sorted(
        seconds(lambda q=q: found.append(set(islice(index.ranking(q, allowed), _K)))) for q in queries
    )
    return {
        "seconds to partition": float(notes["seconds"]),
        "ms": {"median": 1000 * statistics.median(times), "95th centile": 1000 * times[int(0.95 * _QUERIES)]},
        "exact, ms": 1000 * exact_time,
        "recall@10": sum(len(a & set(b)) for a, b in zip(found, exact, strict=True)) / (_K * _QUERIES),
    }
