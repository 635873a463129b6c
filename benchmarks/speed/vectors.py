"""Exact vector search beside faiss, on a million seeded vectors of 768 dimensions."""

from functools import partial
from itertools import islice

import numpy as np

from stillweb.simulator.encoders.base import quantise
from stillweb.simulator.ordering import best_first
from stillweb.simulator.vectors.index import VectorIndex, write_vectors

from .corpora import FOLDER
from .measuring import quickest

_DIMENSIONS, _BATCH, _K = 768, 64, 10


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
    wide = queries.astype(np.float32)
    for size in (1, _BATCH):
        ours = [[score for _, score in each] for each in top(index, queries[:size])]
        assert ours == flat.search(wide[:size], _K)[0].tolist()
    times = quickest(
        {
            "stillweb, one": partial(top, index, queries[:1]),
            "faiss, one": partial(flat.search, wide[:1], _K),
            f"stillweb, {_BATCH}": partial(top, index, queries),
            f"faiss, {_BATCH}": partial(flat.search, wide, _K),
        },
        3,
    )
    sizes = {"stillweb": index.vectors.nbytes / 1e6, "faiss": flat.code_size * flat.ntotal / 1e6}
    return {"ms a call": {label: 1000 * each for label, each in times.items()}, "MB": sizes}
