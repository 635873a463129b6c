from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers import SITE, every_tool_digest, python, web_of
from stillweb.simulator import Web

BUILD_AND_ASK = """
import sys, pathlib, helpers
from stillweb.simulator import Web, build
folder, seed, batch_size, with_models, version = pathlib.Path(sys.argv[1]), *map(int, sys.argv[2:])
minilm = "sentence-transformers/all-MiniLM-L6-v2"
encoders = {"text_encoder": minilm} if with_models else {"image_encoder": "none"}
sources = helpers.write_harbour(folder / "in", seed)
build(sources, folder / "out", batch_size=batch_size, results_version=version, **encoders)
web = Web.open(folder / "out", image_ranker="model" if with_models else "basic")
print(web.id, helpers.every_tool_digest(web, ("bm25", "dense", "hybrid") if with_models else ("bm25",)))
assert with_models or "torch" not in sys.modules
"""
MODEL_FREE = "864b2cb0965599607fe9ea385cc3eb27 ef14ac2a1f9a7adf"
REAL_MODELS = "7305b02e61402e2fda98944d59ee7a41 d59c3ce031aff4c4"


def build_and_ask(folder, seed, threads, batch_size, with_models, version=1, **more):
    changes = {"PYTHONHASHSEED": seed, "OMP_NUM_THREADS": threads, "STILLWEB_CACHE": folder / "cache", **more}
    return python(BUILD_AND_ASK, folder, seed, batch_size, int(with_models), version, **changes)


@pytest.mark.parametrize(("seed", "threads"), [(1, 1), (2, 2), (3, 8)])
def test_shuffled_input_gives_the_pinned_id_and_bytes(tmp_path, seed, threads):
    assert build_and_ask(tmp_path, seed, threads, 8, with_models=False) == MODEL_FREE


def test_results_version_2_gives_another_id_and_the_same_bytes(tmp_path):
    built = build_and_ask(tmp_path, 4, 2, 8, with_models=False, version=2).split()
    assert built == ["b3e19880489ab6eddc84cd5ebd1ad72d", MODEL_FREE.split()[1]]


@pytest.mark.models
@pytest.mark.parametrize(
    ("seed", "threads", "batch_size", "instructions"),
    [(1, 2, 19, {}), (2, 1, 1, {"ATEN_CPU_CAPABILITY": "default", "MKL_CBWR": "COMPATIBLE"})],
)
def test_real_siglip_and_minilm_give_the_pinned_id_and_bytes(
    tmp_path, seed, threads, batch_size, instructions
):
    assert build_and_ask(tmp_path, seed, threads, batch_size, with_models=True, **instructions) == REAL_MODELS


@pytest.mark.parametrize("threads", [1, 8])
@pytest.mark.parametrize("batch", [19, 20, 1024])
def test_a_query_gives_the_same_bytes_alone_and_in_a_crowd(harbour_folder, threads, batch):
    web = Web.open(harbour_folder, image_ranker="basic")

    def ask(number):
        return repr(
            [
                web.search(f"buoy marker{number % 7}", k=5),
                web.reverse_search(f"{SITE}pictures/{number % 4}.bmp"),
            ]
        )

    alone = [ask(number) for number in range(28)]
    with ThreadPoolExecutor(threads) as pool:
        assert list(pool.map(ask, range(batch))) == [alone[number % 28] for number in range(batch)]


def test_threads_may_share_every_tool(harbour):
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(every_tool_digest, [harbour] * 8)) == {MODEL_FREE.split()[1]}


def test_the_id_follows_the_content(tmp_path):
    worlds = [
        {"rows": ["a"]},
        {"rows": ["b"]},
        {"rows": [{"id": "0", "text": "a", "title": "t"}]},
        {"rows": ["a"], "base_url": "https://other.test/"},
        {"rows": ["a"], "files": {"g.nt": "<a:a> <a:b> <a:c> .\n"}},
        {"rows": ["a"], "files": {"g.nt": "<a:c> <a:b> <a:a> .\n"}},
    ]
    assert len({web_of(tmp_path / str(n), **world).id for n, world in enumerate(worlds)}) == len(worlds)
