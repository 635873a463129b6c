"""Dot products of int8 vectors with queries, in several ways that all give the same integers.

Every partial sum is an integer below 2**24, which float32 holds exactly. So the order of the
additions, which differs between CPUs, GPUs and thread counts, cannot change a score.
"""

from functools import partial
from typing import Any

import numpy as np

from ...common.workers import in_threads
from ...corpus.tables import Array

_BLOCK_ROWS, _ROWS_A_THREAD, _GPU_BLOCK_ROWS = 1024, 2**16, 2**16
_MANY_QUERIES = 12


def by_matrix(vectors: Array, queries: Array) -> Array:
    """Converting a block at a time leaves the index in the page cache, shared between processes."""
    wide, out = queries.astype(np.float32), np.empty((len(queries), len(vectors)), np.int32)
    block = np.empty((min(_BLOCK_ROWS, len(vectors)), vectors.shape[1]), np.float32)
    for start in range(0, len(vectors), _BLOCK_ROWS):
        rows = vectors[start : start + _BLOCK_ROWS]
        block[: len(rows)] = rows
        out[:, start : start + len(rows)] = wide @ block[: len(rows)].T
    return out


def by_kernel(vectors: Array, queries: Array) -> Array:
    from ..encoders.integer.layers import Linear
    from ..kernels.products import products, tiled_products

    out = np.empty((len(queries), len(vectors)), np.int32)
    kernel = partial(products, vectors, narrow := queries.astype(np.int16))
    # A query less its centre need not fit in bytes.
    if len(queries) >= _MANY_QUERIES and abs(narrow).max(initial=0) <= 127:
        layer = Linear.of(queries, np.zeros(0), np.zeros(0))
        kernel = partial(tiled_products, vectors, layer.panels, layer.sums)

    def fill(start: int) -> None:
        kernel(out, start, min(start + _ROWS_A_THREAD, len(vectors)))

    list((in_threads if len(vectors) > _ROWS_A_THREAD else map)(fill, range(0, len(vectors), _ROWS_A_THREAD)))
    return out


def by_torch(vectors: Any, queries: Array) -> Array:
    """TF32 would be exact too: its 11 bits hold any of these numbers, and it adds in float32."""
    import torch

    wide = torch.tensor(queries, dtype=torch.float32, device=vectors.device)
    blocks = [(wide @ block.float().T).int() for block in vectors.split(_GPU_BLOCK_ROWS)]
    return np.asarray(torch.cat(blocks, dim=1).cpu())


def faiss_index(vectors: Array) -> Any:
    """It holds its own copy of the vectors, in one byte a number as they are here."""
    import faiss

    kind = faiss.ScalarQuantizer.QT_8bit_direct_signed
    index = faiss.IndexScalarQuantizer(vectors.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
    for start in range(0, len(vectors), _ROWS_A_THREAD):
        index.add(vectors[start : start + _ROWS_A_THREAD].astype(np.float32))
    return index


def by_faiss(index: Any, queries: Array) -> Array:
    """Every product is asked for, because faiss's own top k would break ties in another way."""
    out = np.zeros((len(queries), index.ntotal), np.int32)
    for query, products in zip(queries.astype(np.float32), out, strict=True):
        # faiss may read a query as bytes, and one less its centre need not fit in them.
        while query.any():
            part = query.clip(-127, 127)
            _, found, rows = index.range_search(part[None], -np.inf)
            products[rows] += found.astype(np.int32)
            query = query - part
    return out
